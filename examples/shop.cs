// Prices a day's orders and writes their invoices. It is slower than it needs to be, in ways that
// are easy to miss in the source and plain in a profile.
using System.Text.Json;
using System.Text.RegularExpressions;

namespace Shop;

record Product(string Code, string Name, decimal Price);

record Item(string Code, int Quantity);

record Order(int Number, string Coupon, Item[] Items);

class Catalog(List<Product> products)
{
    // Walks the whole list for every item; a dictionary would not.
    public Product Find(string code)
    {
        foreach (var product in products)
            if (string.Equals(product.Code, code, StringComparison.OrdinalIgnoreCase))
                return product;
        throw new KeyNotFoundException(code);
    }
}

class Checkout(Catalog catalog)
{
    public decimal Total(Order order) =>
        order.Items.Sum(item => catalog.Find(item.Code).Price * item.Quantity) * (1 - Discount(order.Coupon));

    // Builds the same expression again for every order.
    static decimal Discount(string coupon)
    {
        var match = new Regex(@"^(SPRING|SUMMER|WELCOME)-(?<percent>\d{1,2})$").Match(coupon);
        return match.Success ? int.Parse(match.Groups["percent"].Value) / 100m : 0;
    }
}

static class Invoices
{
    public static int Write(Order order, decimal total) =>
        JsonSerializer.SerializeToUtf8Bytes(new { order.Number, order.Items, Total = total }).Length;
}

static class Program
{
    const int Products = 2_000, Orders = 40_000;

    static Order NextOrder(int number, Random random) => new(
        number,
        random.Next(4) == 0 ? $"SPRING-{random.Next(5, 30)}" : "",
        [.. Enumerable.Range(0, random.Next(1, 9)).Select(_ => new Item($"sku-{random.Next(Products)}", random.Next(1, 4)))]);

    static void Main()
    {
        var random = new Random(1);
        var products = Enumerable.Range(0, Products).Select(n => new Product($"SKU-{n}", $"Product {n}", random.Next(100, 9000) / 100m));
        var checkout = new Checkout(new Catalog([.. products]));
        decimal revenue = 0;
        long bytes = 0;
        for (int number = 0; number < Orders; number++)
        {
            var order = NextOrder(number, random);
            var total = checkout.Total(order);
            revenue += total;
            bytes += Invoices.Write(order, total);
        }
        Console.WriteLine($"{Orders} orders, {revenue:N2} in revenue, {bytes / 1024} KB of invoices");
    }
}
