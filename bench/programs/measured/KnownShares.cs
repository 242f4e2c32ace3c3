using System.Runtime.CompilerServices;

// Four methods that call nothing and take turns, each timed with the thread's CPU clock.
static class KnownShares
{
    const MethodImplOptions Optimized = MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization;

    static readonly Action[] Steps = [Multiply, Divide, Recurse, Scatter];
    static readonly long[] Used = new long[Steps.Length];
    static readonly int[] Table = new int[1 << 16];
    static long sink;

    // As a program: one busy thread beside 200 that wait.
    static void Main()
    {
        for (int i = 0; i < 200; i++)
            new Thread(() => Thread.Sleep(Timeout.Infinite)) { IsBackground = true }.Start();
        Run(50);
    }

    [MethodImpl(Optimized)]
    public static void Run(int rounds)
    {
        for (int round = 0; round < rounds; round++)
            for (int i = 0; i < Steps.Length; i++)
            {
                long start = ThreadClock.Nanoseconds();
                Steps[i]();
                Used[i] += ThreadClock.Nanoseconds() - start;
            }
    }

    public static string Json() => $"{{{string.Join(", ", Steps.Select((step, i) => $"\"{step.Method.Name}\": {Used[i]}"))}}}";

    [MethodImpl(Optimized)]
    static void Multiply()
    {
        long state = sink;
        for (int i = 0; i < 7_000_000; i++)
            state = state * 6364136223846793005 + (state >> 33);
        sink = state;
    }

    [MethodImpl(Optimized)]
    static void Divide()
    {
        long state = sink;
        for (int i = 1; i < 1_000_000; i++)
            state += state % i;
        sink = state;
    }

    static void Recurse() => sink += Recurse(31);

    [MethodImpl(Optimized)]
    static int Recurse(int n) => n < 2 ? n : Recurse(n - 1) + Recurse(n - 2);

    [MethodImpl(Optimized)]
    static void Scatter()
    {
        for (int i = 0; i < 3_000_000; i++)
            Table[i * 7919 & 0xffff] += i;
    }
}
