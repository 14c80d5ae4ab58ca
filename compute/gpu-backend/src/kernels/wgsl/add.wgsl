fn element(at: u32) {
    put_output(at, load(args.input + at) + load(args.other + at));
}
