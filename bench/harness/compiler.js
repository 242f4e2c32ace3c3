// A workload: the SDK's C# compiler on generated sources that are the same every time.
import fs from 'node:fs';
import path from 'node:path';
import { scratch, sdk } from '../../tests/harness/index.js';

// Generics, queries, patterns, async methods and iterators keep every phase of the compiler busy.
const sourceFile = (n) => `
using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading.Tasks;

namespace Generated.Part${n};

public record Order(int Id, string Customer, decimal Price, IReadOnlyList<string> Tags);

public sealed class Ledger<TKey> where TKey : notnull, IComparable<TKey>
{
    readonly Dictionary<TKey, List<Order>> orders = new();

    public void Add(TKey key, Order order)
    {
        if (!orders.TryGetValue(key, out var list))
            orders[key] = list = [];
        list.Add(order with { Price = order.Price + ${n}m });
    }

    public IEnumerable<(string Customer, decimal Total)> Totals() =>
        from order in orders.Values.SelectMany(list => list)
        where order.Tags.Any(tag => tag.Length > ${n % 7})
        group order by order.Customer into purchases
        let total = purchases.Sum(order => order.Price)
        orderby total descending, purchases.Key
        select (purchases.Key, total);

    public IEnumerable<string> Describe()
    {
        foreach (var (key, list) in orders.OrderBy(pair => pair.Key))
            foreach (var order in list)
                yield return order switch
                {
                    { Price: > ${n + 100}m, Tags: [var first, ..] } => $"{key}: {first,8}",
                    { Customer.Length: < ${(n % 5) + 2} } => $"{key}: {order.Price:F2}",
                    _ => Part${n >> 1}.Names.Of(order.Id),
                };
    }

    public async Task<decimal> Settle(Func<Order, Task<decimal>> charge)
    {
        decimal paid = 0;
        foreach (var batch in orders.Values.SelectMany(list => list).Chunk(${(n % 9) + 2}))
        {
            try { paid += (await Task.WhenAll(batch.Select(charge))).Sum(); }
            catch (InvalidOperationException error) when (error.Message.Contains("${n}")) { await Task.Yield(); }
        }
        return paid;
    }
}

public static class Names
{
    public static string Of(int id) => string.Join('-', Enumerable.Range(0, id).Select(i => i * ${n}));
}
`;

/** Writes the sources. Returns the `command` that compiles them and the assembly it writes, `output`. */
export function compilerWorkload({ files = 200 } = {}) {
  const dir = scratch();
  const { compiler, referenceDir } = sdk();
  const output = path.join(dir, 'Generated.dll');
  const inputs = fs
    .readdirSync(referenceDir)
    .filter((file) => file.endsWith('.dll'))
    .map((file) => `-reference:"${path.join(referenceDir, file)}"`);
  for (let n = 0; n < files; n++) {
    const file = path.join(dir, `Part${n}.cs`);
    fs.writeFileSync(file, sourceFile(n));
    inputs.push(`"${file}"`);
  }
  const responseFile = path.join(dir, 'inputs.rsp');
  fs.writeFileSync(responseFile, inputs.join('\n'));
  const flags = ['-nologo', '-noconfig', '-deterministic', '-optimize', '-target:library'];
  return { output, command: ['dotnet', compiler, ...flags, `-out:${output}`, `@${responseFile}`] };
}
