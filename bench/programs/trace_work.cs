using System.Diagnostics;
using System.Runtime.CompilerServices;

// "fibonacci N" times a recursive Fibonacci, warm, and "token" prints that method's token.
// "sizes" times, by its own clock, as many calls as take some 40 ms of each of five sizes of method.
static class TraceWork
{
    static void Main(string[] arguments)
    {
        if (arguments[0] == "sizes")
        {
            Sizes();
            return;
        }
        if (arguments[0] == "token")
        {
            Console.WriteLine(typeof(Traced.Work).GetMethod(nameof(Traced.Work.Fibonacci)).MetadataToken);
            return;
        }
        int n = int.Parse(arguments[1]);
        Traced.Work.Fibonacci(20);
        long start = Stopwatch.GetTimestamp();
        long result = Traced.Work.Fibonacci(n);
        Console.WriteLine($"fibonacci {Stopwatch.GetElapsedTime(start).TotalNanoseconds} {result}");
    }

    static void Sizes()
    {
        foreach (var (steps, run) in new (int, Func<int, int, long>)[]
        {
            (3, Traced.Work.Size3), (10, Traced.Work.Size10), (100, Traced.Work.Size100),
            (1000, Traced.Work.Size1000), (10_000, Traced.Work.Size10000),
        })
        {
            int calls = 30_000_000 / steps;
            run(1, steps);
            long start = Stopwatch.GetTimestamp();
            run(calls, steps);
            Console.WriteLine($"Size{steps} {Stopwatch.GetElapsedTime(start).TotalNanoseconds} {calls}");
        }
    }

    // Each step waits for the last, across calls too, so that no two calls overlap.
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public static long Steps(long state, int steps)
    {
        for (int i = 0; i < steps; i++)
            state = state * 6364136223846793005 + (state >> 33);
        return state;
    }
}

namespace Traced
{
    static class Work
    {
        const MethodImplOptions Optimized = MethodImplOptions.AggressiveOptimization;

        [MethodImpl(Optimized | MethodImplOptions.NoInlining)]
        public static long Fibonacci(int n) => n < 2 ? n : Fibonacci(n - 1) + Fibonacci(n - 2);

        [MethodImpl(Optimized | MethodImplOptions.NoInlining)]
        static long Call(long state, int steps) => TraceWork.Steps(state, steps);

        [MethodImpl(Optimized | MethodImplOptions.NoInlining)]
        static long Repeat(int calls, int steps)
        {
            long state = 1;
            for (int i = 0; i < calls; i++)
                state = Call(state, steps);
            return state;
        }

        public static long Size3(int calls, int steps) => Repeat(calls, steps);
        public static long Size10(int calls, int steps) => Repeat(calls, steps);
        public static long Size100(int calls, int steps) => Repeat(calls, steps);
        public static long Size1000(int calls, int steps) => Repeat(calls, steps);
        public static long Size10000(int calls, int steps) => Repeat(calls, steps);
    }
}
