using Xunit;

namespace Checks;

/// <summary>Something for `dotnet test` to run.</summary>
public class SlowTests
{
    [Fact]
    public void SumsUp()
    {
        long sum = 0;
        for (long i = 0; i < 1_000_000_000; i++) sum += i;
        Assert.Equal(499_999_999_500_000_000, sum);
    }
}
