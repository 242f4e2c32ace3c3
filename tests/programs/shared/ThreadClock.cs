using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

// The calling thread's CPU time as the kernel counts it: the truth that a profile is compared with,
// however busy the machine is.
static class ThreadClock
{
    const int ThreadCpuTimeId = 3;

    [DllImport("libc", EntryPoint = "clock_gettime")]
    static extern unsafe int GetTime(int clock, long* secondsAndNanoseconds);

    public static unsafe long Nanoseconds()
    {
        long* time = stackalloc long[2];
        GetTime(ThreadCpuTimeId, time);
        return time[0] * 1_000_000_000 + time[1];
    }

    // Uses this much CPU time, nearly all of it in this method's own code.
    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization)]
    public static long Burn(int milliseconds)
    {
        long end = Nanoseconds() + milliseconds * 1_000_000L, state = 1;
        do
        {
            for (int i = 0; i < 100_000; i++)
                state = state * 6364136223846793005 + (state >> 33) + i;
        } while (Nanoseconds() < end);
        return state;
    }
}
