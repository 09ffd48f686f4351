//! `SIGTERM` and Ctrl-C stop the server, and `SIGHUP` reloads its program.

pub use self::system::*;

#[cfg(unix)]
mod system {
    use std::io;

    use tokio::signal::unix::{Signal, SignalKind, signal};

    use crate::server::{Server, Stop};

    /// Holds a `SIGHUP` until there is a server to reload. Unheard, it would kill one that is still recovering.
    pub struct Hangups(Signal);

    impl Hangups {
        pub fn hold() -> io::Result<Self> {
            // Unheard, a file size limit would kill the process rather than fail a write.
            drop(signal(SignalKind::from_raw(libc::SIGXFSZ))?);
            signal(SignalKind::hangup()).map(Self)
        }

        pub async fn reload(mut self, server: Server) {
            while self.0.recv().await.is_some() {
                server.reload_file("SIGHUP", false).await;
            }
        }
    }

    pub fn stop_on_request(server: &Server) -> io::Result<()> {
        for kind in [SignalKind::interrupt(), SignalKind::terminate()] {
            let (server, mut signals) = (server.clone(), signal(kind)?);
            tokio::spawn(async move { signals.recv().await.map(|()| server.stop(Stop::Signal)) });
        }
        Ok(())
    }
}

#[cfg(not(unix))]
mod system {
    use std::io;

    use crate::server::{Server, Stop};

    pub struct Hangups;

    impl Hangups {
        pub fn hold() -> io::Result<Self> {
            Ok(Self)
        }

        pub async fn reload(self, _: Server) {}
    }

    pub fn stop_on_request(server: &Server) -> io::Result<()> {
        let server = server.clone();
        tokio::spawn(async move { tokio::signal::ctrl_c().await.map(|()| server.stop(Stop::Signal)) });
        Ok(())
    }
}
