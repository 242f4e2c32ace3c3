// Prints the nanoseconds that one small allocation takes, about ten frames below Main.
using System.Diagnostics;
using System.Runtime.CompilerServices;

static class AllocationLoop
{
    static volatile object sink;

    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization)]
    static int Allocate(int depth, int count)
    {
        if (depth > 0)
            return Allocate(depth - 1, count) | depth;
        for (int i = 0; i < count; i++)
            sink = new object();
        return 0;
    }

    static void Main(string[] args)
    {
        int count = int.Parse(args[0]);
        Allocate(10, count / 4);
        long began = Stopwatch.GetTimestamp();
        Allocate(10, count);
        Console.WriteLine(Stopwatch.GetElapsedTime(began).TotalNanoseconds / count);
    }
}
