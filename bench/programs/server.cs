// A small JSON service on a free loopback port. It stops when its stdin closes.
using Microsoft.AspNetCore.Builder;
using Microsoft.AspNetCore.Hosting;
using Microsoft.Extensions.Logging;

var builder = WebApplication.CreateSlimBuilder(
    new WebApplicationOptions { ContentRootPath = AppContext.BaseDirectory });
builder.Logging.ClearProviders();
builder.WebHost.UseUrls("http://127.0.0.1:0");

var app = builder.Build();
app.MapGet("/orders/{count:int}", Orders.Latest);
await app.StartAsync();
Console.WriteLine($"listening on {app.Urls.Single()} as {Environment.ProcessId}");
Console.In.ReadToEnd();
await app.StopAsync();

record Order(int Id, string Customer, decimal Price);

static class Orders
{
    public static async Task<Order[]> Latest(int count)
    {
        // Where a real service would wait for its database.
        await Task.Yield();
        return Enumerable.Range(0, count)
            .Select(id => new Order(id, $"customer {id * 7919 % 101}", id * 37 % 100 + 0.99m))
            .OrderByDescending(order => order.Price)
            .ToArray();
    }
}
