// The program in the kept recordings. Its constants are the answers that they must go on giving.
using System.Runtime.CompilerServices;

namespace Kept;

sealed class Entry
{
    public long Amount;
}

static class Ledger
{
    const int Entries = 5000;
    const int Refusals = 25;

    static readonly List<Entry> entries = [];
    static readonly object gate = new();
    static long sink;

    static void Main(string[] args)
    {
        for (int i = 0; i < Entries; i++)
            Add(i);
        for (int i = 0; i < Refusals; i++)
        {
            try
            {
                Refuse();
            }
            catch (InvalidOperationException)
            {
                sink++;
            }
        }
        Print();
        Contend();
        GC.Collect();
        Console.WriteLine("ready");
        if (args.Length > 0)
            Console.ReadLine();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Add(int amount) => entries.Add(new Entry { Amount = amount });

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Refuse() => throw new InvalidOperationException();

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Print()
    {
        for (int page = 0; page < 400; page++)
            sink += Page().Length;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static byte[] Page() => new byte[10_000];

    static void Contend()
    {
        var auditor = new Thread(Audit) { Name = "auditor" };
        lock (gate)
        {
            auditor.Start();
            Thread.Sleep(50);
            Total();
        }
        auditor.Join();
    }

    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization)]
    static void Total()
    {
        for (long i = 1; i < 40_000_000; i++)
            sink = sink * 31 / i + 7;
    }

    static void Audit()
    {
        lock (gate)
            sink++;
    }
}
