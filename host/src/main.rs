fn main() -> std::process::ExitCode {
    cave_host::main()
}
