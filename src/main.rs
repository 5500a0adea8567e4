fn main() -> std::process::ExitCode {
    ensured::run()
}
