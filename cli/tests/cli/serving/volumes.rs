//! Data folders on a small tmpfs. Mounting one needs a namespace of one's own, as `.ci/server` makes.

use std::fs;
use std::path::PathBuf;

use super::storms::meters;
use super::*;

struct Volume(PathBuf);

impl Volume {
    fn mount(project: &Project, size: &str) -> Self {
        let path = project.0.path().join("volume");
        fs::create_dir(&path).unwrap();
        let mut mount = Command::new("mount");
        assert!(
            mount.args(["-t", "tmpfs", "-o", &format!("size={size}"), "none"]).arg(&path).status().unwrap().success()
        );
        Self(path)
    }

    /// As another program might.
    fn fill(&self) {
        let mut file = File::options().create(true).append(true).open(self.0.join("filler")).unwrap();
        assert_eq!(
            std::io::copy(&mut std::io::repeat(7), &mut file).unwrap_err().kind(),
            std::io::ErrorKind::StorageFull
        );
    }
}

impl Drop for Volume {
    fn drop(&mut self) {
        let _ = Command::new("umount").arg("--lazy").arg(&self.0).status();
    }
}

const LINE: &str = "grid.ws --tick manual --data volume/data";

fn run(server: &Served, ticks: u64) {
    let answer = server.send("POST /v1/tick", json!({"count": ticks}).to_string());
    assert!(answer["durable"].is_null(), "{answer}");
}

#[test]
#[ignore = "mounts a file system"]
fn history_makes_room_before_it_fills_the_disk() {
    let project = Project::new();
    let _volume = Volume::mount(&project, "16m");
    project.write("grid.ws", meters(500));
    let server = project.serve(LINE);
    let patched = server.patch(json!({"report.constant": 0.11}));
    // About three times the volume.
    (0..6).for_each(|_| run(&server, 100));
    assert!(server.has_alarm("disk_low") && !project.text("log").contains("not_durable"));
    server.send(&format!("POST /v1/patches/{}/revert", patched["version"]), "");
    project.ws("replay volume/data --to 1 --events -").exits(0);
    drop(server);

    let server = project.serve(&format!("{LINE} --retain-size 1MiB"));
    eventually(|| fs::metadata(project.0.path().join("volume/data/reserve")).is_ok() && server.events("").len() < 3000);
    run(&server, 2);
    eventually(|| !server.has_alarm("disk_low"));
}

#[test]
#[ignore = "mounts a file system"]
fn a_disk_that_another_program_fills_still_takes_patches() {
    let project = Project::new();
    let volume = Volume::mount(&project, "32m");
    project.write("grid.ws", meters(100));
    let server = project.serve(LINE);
    run(&server, 20);
    volume.fill();
    run(&server, 600);
    assert_eq!(server.patch(json!({"report.constant": 0.95}))["version"], 1);
    eventually(|| server.has_alarm("disk_low"));

    fs::remove_file(volume.0.join("filler")).unwrap();
    eventually(|| !server.has_alarm("disk_low") && volume.0.join("data/reserve").exists());
    assert_eq!(server.stop(), Some(0));
    volume.fill();
    assert_eq!(project.serve(LINE).patch(json!({"report.constant": 0.9}))["version"], 2);
    assert!(!project.text("log").contains("not_durable"));
}

#[test]
#[ignore = "mounts a file system, and needs strace"]
fn ticks_wait_for_a_slow_disk_and_say_so() {
    let project = Project::new();
    let _volume = Volume::mount(&project, "16m");
    project.write("grid.ws", meters(50));
    project.serve(LINE).stop();
    let mut command = Command::new("strace");
    command.args("-D -f --seccomp-bpf -o /dev/null -e trace=fsync -e inject=fsync:delay_enter=500000".split(' '));
    command.arg(env!("CARGO_BIN_EXE_ws")).current_dir(project.0.path()).stdout(std::process::Stdio::piped());
    command.args("serve grid.ws --tick 1ms --event-rate 1000000 --data volume/data --listen 0 --lang en".split(' '));
    let server = project.launch(project.logged(command));
    eventually(|| server.has_alarm("disk_slow"));
    server.get("/readyz");
    server.patch(json!({"report.constant": 0.95}));
}

#[test]
#[ignore = "mounts a file system"]
fn a_start_on_a_full_disk_makes_room_before_the_flood_goes_on() {
    let project = Project::new();
    let volume = Volume::mount(&project, "64m");
    project.write("grid.ws", meters(500));
    let server = project.serve(LINE);
    run(&server, 300);
    server.stop();
    fs::write(volume.0.join("data/reserve"), vec![0; 2 << 20]).unwrap();
    volume.fill();
    fs::remove_file(volume.0.join("data/reserve")).unwrap();

    let before = fs::metadata(volume.0.join("data/store.sqlite")).unwrap().len();
    let server = project.serve("grid.ws --tick 10ms --data volume/data --retain-size 4MiB");
    eventually(|| server.has_alarm("events_thinned"));
    server.patch(json!({"report.constant": 0.95}));
    // The store gives room back only until the margin is free, which is a quarter of so small a volume.
    eventually(|| fs::metadata(volume.0.join("data/store.sqlite")).unwrap().len() < before - (12 << 20));
    assert!(!project.text("log").contains("not_durable"));
}
