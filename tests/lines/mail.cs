// mail THREADS MESSAGES: each thread builds, writes, parses and converts that many mail
// messages with MimeKit. Prints a digest of all that came out, and the seconds it took.
using System.Diagnostics;
using System.Security.Cryptography;
using System.Text;
using MimeKit;
using MimeKit.Text;

static class Mail
{
    static readonly string[] Words =
        "the quarterly report Grüße naïve 東京 meeting https://example.org/a?b=c invoice <attached> & più".Split(' ');

    static string Sentence(Random random, int words) =>
        string.Join(' ', Enumerable.Range(0, words).Select(_ => Words[random.Next(Words.Length)]));

    static MimeMessage Build(Random random)
    {
        var message = new MimeMessage
        {
            Subject = Sentence(random, 12),
            Date = DateTimeOffset.UnixEpoch.AddSeconds(random.Next()),
            MessageId = $"{random.Next()}@example.org",
        };
        message.From.Add(new MailboxAddress(Sentence(random, 2), "sender@example.org"));
        message.To.AddRange(InternetAddressList.Parse(
            $"\"Doe, Jo\" <jo{random.Next()}@example.org>, Team: a@example.org, b@example.org (B);"));
        string text = string.Join('\n', Enumerable.Range(0, 12).Select(_ => Sentence(random, 10)));
        var alternatives = new MultipartAlternative
        {
            new TextPart("plain") { Text = text },
            new TextPart("html") { Text = new TextToHtml().Convert(text) },
        };
        alternatives.Boundary = "inner";
        byte[] file = new byte[4000];
        random.NextBytes(file);
        var attachment = new MimePart("application", "octet-stream")
        {
            FileName = $"{Sentence(random, 3)}.bin",
            Content = new MimeContent(new MemoryStream(file)),
        };
        var body = new Multipart("mixed") { alternatives, attachment };
        body.Boundary = "outer";
        message.Body = body;
        message.Prepare(EncodingConstraint.SevenBit);
        return message;
    }

    static async Task<string> Work(int seed, int messages)
    {
        var random = new Random(seed);
        using var digest = IncrementalHash.CreateHash(HashAlgorithmName.SHA256);
        for (int i = 0; i < messages; i++)
        {
            using var wire = new MemoryStream();
            Build(random).WriteTo(wire);
            digest.AppendData(wire.ToArray());
            wire.Position = 0;
            using var parsed = i % 2 == 0 ? MimeMessage.Load(wire) : await MimeMessage.LoadAsync(wire);
            string html = new HtmlToHtml { FilterComments = true }.Convert(parsed.HtmlBody!);
            digest.AppendData(Encoding.UTF8.GetBytes($"{parsed.Subject}{parsed.To}{parsed.TextBody}{html}"));
            using var file = new MemoryStream();
            parsed.Attachments.OfType<MimePart>().Single().Content!.DecodeTo(file);
            digest.AppendData(file.ToArray());
        }
        return Convert.ToHexString(digest.GetHashAndReset());
    }

    static void Main(string[] args)
    {
        var clock = Stopwatch.StartNew();
        string[] digests = new string[int.Parse(args[0])];
        var threads = digests.Select((_, i) =>
            new Thread(() => digests[i] = Work(i, int.Parse(args[1])).Result)).ToList();
        threads.ForEach(thread => thread.Start());
        threads.ForEach(thread => thread.Join());
        Console.WriteLine($"result {string.Join(' ', digests)}");
        Console.WriteLine($"seconds {clock.Elapsed.TotalSeconds}");
    }
}
