fn main() -> Result<(), Box<dyn std::error::Error>> {
    cave_host::bench::main()
}
