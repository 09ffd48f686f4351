//! `SIGTERM` and Ctrl-C stop the server, and `SIGHUP` reloads its program.

use crate::server::{Server, Stop};

#[cfg(unix)]
pub fn listen(server: &Server) -> std::io::Result<()> {
    use tokio::signal::unix::{SignalKind, signal};
    // Unheard, a file size limit would kill the process rather than fail a write.
    drop(signal(SignalKind::from_raw(libc::SIGXFSZ))?);
    for kind in [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()] {
        let (server, mut signals) = (server.clone(), signal(kind)?);
        tokio::spawn(async move {
            while signals.recv().await.is_some() {
                match kind == SignalKind::hangup() {
                    true => server.reload_file("SIGHUP", false).await,
                    false => server.stop(Stop::Signal),
                }
            }
        });
    }
    Ok(())
}

#[cfg(not(unix))]
pub fn listen(server: &Server) -> std::io::Result<()> {
    let server = server.clone();
    tokio::spawn(async move { tokio::signal::ctrl_c().await.map(|()| server.stop(Stop::Signal)) });
    Ok(())
}
