//! The command line.
use clap::Parser;
#[derive(Parser)]
enum Command {
    Serve(crate::config::settings::Settings),
}
#[tokio::main]
pub async fn run() -> std::process::ExitCode {
    let Command::Serve(settings) = Command::parse();
    match crate::server::serve(settings).await {
        Ok(()) => 0.into(),
        Err(error) => {
            eprintln!("error: {error:#}");
            1.into()
        }
    }
}
