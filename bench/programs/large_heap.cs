// large_heap OBJECTS: holds about that many objects. Half are customers with a name and a list of
// orders, in a dictionary; each order refers to a random product and customer. The other half are
// one linked list. For each line of input it prints the longest pause since the last, in ms.
using System.Diagnostics;

sealed record Product(int Number);
sealed class Purchase { public Product Product; public Customer Referrer; }
sealed class Customer { public string Name; public List<Purchase> Purchases = new(6); }
sealed class Link { public Link Next; }

static class LargeHeap
{
    const int ObjectsPerCustomer = 10;
    static readonly Dictionary<int, Customer> customers = new();
    static Link chain;
    static long longestPause;

    static void Main(string[] args)
    {
        Fill(int.Parse(args[0]));
        GC.Collect();
        new Thread(Watch) { IsBackground = true }.Start();
        Console.WriteLine("ready");
        while (Console.ReadLine() != null)
        {
            Thread.Sleep(20); // for the watcher to wake
            long ticks = Interlocked.Exchange(ref longestPause, 0);
            Console.WriteLine($"done pause {ticks * 1000 / Stopwatch.Frequency}");
        }
    }

    static void Fill(int objects)
    {
        var random = new Random(1);
        Product[] products = Enumerable.Range(0, 10_000).Select(n => new Product(n)).ToArray();
        for (int number = 0; number < objects / 2 / ObjectsPerCustomer; number++)
        {
            Customer customer = customers[number] = new() { Name = $"customer {number}" };
            for (int i = 0; i < 6; i++)
            {
                customer.Purchases.Add(new()
                {
                    Product = products[random.Next(products.Length)],
                    Referrer = customers[random.Next(number + 1)],
                });
            }
        }
        for (int i = 0; i < objects / 2; i++)
            chain = new() { Next = chain };
    }

    static void Watch()
    {
        for (long before = Stopwatch.GetTimestamp(); ;)
        {
            Thread.Sleep(1);
            long now = Stopwatch.GetTimestamp();
            if (now - before > Volatile.Read(ref longestPause))
                Volatile.Write(ref longestPause, now - before);
            before = now;
        }
    }
}
