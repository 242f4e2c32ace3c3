// hello [EXIT CODE]: the shortest program there is to profile.
Console.WriteLine("hello");
return args.Length > 0 ? int.Parse(args[0]) : 0;
