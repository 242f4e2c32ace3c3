// Each Burn... method runs only in a continuation, after its caller has left the stack, under an
// awaiter that no other uses. `Shared` has two awaiters at once, which only the instance tells apart.
using System.Runtime.CompilerServices;

static class Awaiters
{
    const int Rounds = 40;
    static int milliseconds, spins;
    static object litter;

    public static async Task Run(bool briefly)
    {
        milliseconds = briefly ? 0 : 4;
        for (int round = 0; round < (briefly ? 1 : Rounds); round++)
        {
            await AwaitTask();
            await AwaitValueTask();
            await AwaitPooled();
            await AwaitGeneric();
            await AwaitAll();
            await AwaitRun();
            await AwaitInline();
            await AwaitIterator();
            await AwaitLoop();
            await AwaitWithOthers();
            await Task.WhenAll(AwaitLeft(), AwaitRight());
        }
        await AwaitSleeper();
        await Task.Run(() => { SynchronizationContext.SetSynchronizationContext(new PoolContext()); return AwaitInContext(); });
    }

    static async Task AwaitTask() => await Middle();
    static async Task<int> Middle() => await OfTask().ConfigureAwait(false) + 1;
    static async Task<int> OfTask() { await Task.Delay(1); BurnTask(); return 1; }

    static async ValueTask AwaitValueTask() => await OfValueTask();
    static async ValueTask<decimal> OfValueTask() { await Task.Delay(1); BurnValueTask(); return 1; }

    static async Task AwaitPooled() => await PooledMiddle();
    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder))]
    static async ValueTask PooledMiddle() => await OfPooled();
    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder<>))]
    static async ValueTask<Guid> OfPooled() { await Task.Delay(1); BurnPooled(); return default; }

    static async Task AwaitGeneric() => await OfGeneric("shared code");
    static async Task<T> OfGeneric<T>(T value) { await Task.Delay(1); BurnGeneric(); return value; }

    static async Task AwaitAll() => await Task.WhenAll(OfAll(), Task.Delay(1));
    static async Task OfAll() { await Task.Delay(1); BurnAll(); }

    static async Task AwaitRun() => await Task.Run(OfRun);
    static async Task OfRun() { await Task.Delay(1); BurnRun(); }

    // OfInline resumes on top of the stack of Finish, which it awaits and is not awaited by.
    static async Task AwaitInline() => await OfInline();
    static async Task OfInline() { await Finish(); BurnInline(); }
    static async Task Finish() => await Task.Delay(1);

    static async Task AwaitIterator() { await foreach (int _ in Relay()) { } }
    static async IAsyncEnumerable<int> Relay() { await foreach (int n in OfIterator()) yield return n; }
    static async IAsyncEnumerable<int> OfIterator() { await Task.Delay(1); BurnIterator(); yield return 1; }

    static async Task AwaitWithOthers()
    {
        Task task = OfMany();
        await Task.WhenAll(AwaitFirst(task), task);
    }
    static async Task AwaitFirst(Task task) => await task;
    static async Task OfMany() { await Task.Delay(1); BurnMany(); }

    // Unless it is optimized from the start, its loop is replaced on the stack.
    static async Task AwaitLoop() => await OfLoop();
    static async Task OfLoop()
    {
        await Task.Delay(1);
        for (int i = 0; i <= 100_000; i++)
            if (i == 100_000)
                BurnLoop();
    }

    static async Task AwaitLeft() => await Shared(BurnLeft);
    static async Task AwaitRight() => await Shared(BurnRight);
    static async Task Shared(Action burn) { await Task.Delay(1); burn(); }

    static async Task AwaitSleeper() => await OfSleeper();
    static async Task OfSleeper() { await Task.Delay(20); BurnNothing(); }

    sealed class PoolContext : SynchronizationContext { }
    static async Task AwaitInContext() => await OfContext();
    static async Task OfContext() { await Task.Delay(20); for (int i = 0; i < Rounds; i++) BurnContext(); }

    [MethodImpl(MethodImplOptions.NoInlining)] static void BurnTask() => Spin();
    [MethodImpl(MethodImplOptions.NoInlining)] static void BurnValueTask() => Spin();
    [MethodImpl(MethodImplOptions.NoInlining)] static void BurnPooled() => Spin();
    [MethodImpl(MethodImplOptions.NoInlining)] static void BurnGeneric() => Spin();
    [MethodImpl(MethodImplOptions.NoInlining)] static void BurnAll() => Spin();
    [MethodImpl(MethodImplOptions.NoInlining)] static void BurnRun() => Spin();
    [MethodImpl(MethodImplOptions.NoInlining)] static void BurnInline() => Spin();
    [MethodImpl(MethodImplOptions.NoInlining)] static void BurnIterator() => Spin();
    [MethodImpl(MethodImplOptions.NoInlining)] static void BurnMany() => Spin();
    [MethodImpl(MethodImplOptions.NoInlining)] static void BurnLoop() => Spin();
    [MethodImpl(MethodImplOptions.NoInlining)] static void BurnLeft() => Spin();
    [MethodImpl(MethodImplOptions.NoInlining)] static void BurnRight() => Spin();
    [MethodImpl(MethodImplOptions.NoInlining)] static void BurnContext() => Spin();
    [MethodImpl(MethodImplOptions.NoInlining)] static void BurnNothing() { Thread.Sleep(50 * milliseconds); litter = null; }

    // Now and then it collects first, so that the state machines move while they run.
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    static void Spin()
    {
        if (Interlocked.Increment(ref spins) % 7 == 0)
            GC.Collect(0, GCCollectionMode.Forced, blocking: true, compacting: true);
        long end = ThreadClock.Nanoseconds() + milliseconds * 1_000_000L;
        while (ThreadClock.Nanoseconds() < end)
            for (int i = 0; i < 1000; i++)
                litter = new byte[16];
    }
}
