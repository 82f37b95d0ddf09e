using System.Security.Cryptography;
using System.Text;

namespace Store;

/// <summary>
/// Every signature costs the same. An order has three and a receipt has one, so equal numbers of
/// requests for the two divide the time in Sign as 3 to 1.
/// </summary>
public sealed class Signer
{
    const int Iterations = 20_000;
    readonly byte[] key = Encoding.UTF8.GetBytes("the key of a test program");

    public string Sign(string text) => Convert.ToHexString(
        Rfc2898DeriveBytes.Pbkdf2(key, Encoding.UTF8.GetBytes(text), Iterations, HashAlgorithmName.SHA256, 16));
}

/// <summary>Takes a few milliseconds, so that each caller gets samples from a few requests.</summary>
static class Forecast
{
    const int Steps = 40_000;

    /// <summary>The next sale, by whichever exponential smoothing fits the past ones best.</summary>
    public static int Demand(List<int> sales)
    {
        double leastError = double.MaxValue, best = 0;
        for (int step = 1; step < Steps; step++)
        {
            double level = 0, error = 0, weight = (double)step / Steps;
            foreach (int sale in sales)
            {
                error += (sale - level) * (sale - level);
                level += weight * (sale - level);
            }
            if (error < leastError) (leastError, best) = (error, level);
        }
        return (int)Math.Round(best);
    }
}
