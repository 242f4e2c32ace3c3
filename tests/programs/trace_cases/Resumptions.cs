namespace Cases;

// Each is one call, however often it resumes.
static class Resumptions
{
    public static void AllResumptions()
    {
        Tally.Hit();
        for (int i = 0; i < 10; i++)
        {
            Tally.Expect(Load(2).Result == 2);
            Tally.Expect(Numbers(5).Sum() == 10);
        }
    }

    static async Task<int> Load(int depth)
    {
        Tally.Hit();
        await Task.Yield();
        return depth == 0 ? 0 : 1 + await Load(depth - 1);
    }

    static IEnumerable<int> Numbers(int count)
    {
        Tally.Hit();
        for (int i = 0; i < count; i++)
            yield return i;
    }
}
