// A test project's source, for profiling `dotnet test`.
public class CartTests
{
    [Xunit.Fact]
    public void AddsUp() => Xunit.Assert.NotEqual(0, ThreadClock.Burn(400));
}
