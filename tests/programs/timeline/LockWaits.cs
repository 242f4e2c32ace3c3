// Waits of known length on each kind of lock, on a task and on a wait handle. Returns what its own
// clock measured around each, as JSON: {"Method": {"count": N, "ns": N}}.
using System.Diagnostics;
using System.Runtime.CompilerServices;

static class LockWaits
{
    const int Rounds = 3;
    const int HoldMilliseconds = 100;

    static readonly object monitor = new();
    static readonly Lock modern = new();
    static readonly List<string> answers = new();

    public static string Run()
    {
        Measure(WaitForMonitor, hold => { lock (monitor) hold(); });
        Measure(WaitForLock, hold => { lock (modern) hold(); });
        Measure(GiveUpOnLock, hold => { lock (modern) { hold(); gaveUp.Wait(); } });
        Measure(WaitForTask, hold => { promise = new(); hold(); promise.SetResult(); });
        Measure(WaitForHandle, hold => { hold(); signal.Set(); });
        return "{" + string.Join(",", answers) + "}";
    }

    static readonly SemaphoreSlim gaveUp = new(0);
    static readonly AutoResetEvent signal = new(false);
    static TaskCompletionSource promise;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void WaitForMonitor() { lock (monitor) { } }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void WaitForLock() { lock (modern) { } }

    // The runtime reports no end for a wait on a Lock that times out.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static void GiveUpOnLock()
    {
        if (modern.TryEnter(HoldMilliseconds))
            throw new InvalidOperationException("the holder let go");
        gaveUp.Release();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void WaitForTask() { promise.Task.Wait(); }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void WaitForHandle() { signal.WaitOne(); }

    // `own` takes what `wait` waits for, calls its argument, and lets go.
    static void Measure(Action wait, Action<Action> own)
    {
        Thread waiter = Thread.CurrentThread;
        long ticks = 0;
        for (int round = 0; round < Rounds; round++)
        {
            int stage = 0;
            var holder = new Thread(() => own(() =>
            {
                Volatile.Write(ref stage, 1);
                while (Volatile.Read(ref stage) == 1 ||
                       (Volatile.Read(ref stage) == 2 &&
                        (waiter.ThreadState & System.Threading.ThreadState.WaitSleepJoin) == 0))
                    Thread.Sleep(1);
                Thread.Sleep(HoldMilliseconds);
            })) { Name = "holder" };
            holder.Start();
            while (Volatile.Read(ref stage) == 0)
                Thread.Sleep(1);
            Volatile.Write(ref stage, 2);
            long start = Stopwatch.GetTimestamp();
            wait();
            ticks += Stopwatch.GetTimestamp() - start;
            Volatile.Write(ref stage, 3);
            holder.Join();
        }
        long ns = (long)(ticks * (1e9 / Stopwatch.Frequency));
        answers.Add($"\"{wait.Method.Name}\":{{\"count\":{Rounds},\"ns\":{ns}}}");
    }
}
