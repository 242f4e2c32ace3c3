// lines_fibonacci THREADS N: each thread computes the Nth Fibonacci number by recursion.
using System.Diagnostics;

static class Recursion
{
    static long Fibonacci(int n)
    {
        if (n < 2)
            return n;
        return Fibonacci(n - 1) + Fibonacci(n - 2);
    }

    static void Main(string[] args)
    {
        var clock = Stopwatch.StartNew();
        long[] results = new long[int.Parse(args[0])];
        var threads = results.Select((_, i) =>
            new Thread(() => results[i] = Fibonacci(int.Parse(args[1])))).ToList();
        threads.ForEach(thread => thread.Start());
        threads.ForEach(thread => thread.Join());
        Console.WriteLine($"result {string.Join(' ', results)}");
        Console.WriteLine($"seconds {clock.Elapsed.TotalSeconds}");
    }
}
