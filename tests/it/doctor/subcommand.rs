//! `cachesrv doctor` and CACHE.DOCTOR.

use super::*;

#[test]
fn without_tracking_only_a_scan_finds_anything_and_the_report_says_so() {
    let server = TestServer::with(&[("doctor-tracking", "no")]);
    let client = &mut server.client();
    stampede(&mut crowd(&server, 12), "product:42");
    client.call("SETNX lock:1 me");
    assert_healthy(client);
    assert!(doctor(&server, &[], "").1.contains("doctor-tracking off"));
    client.call("CONFIG SET doctor-tracking yes");
    stampede(&mut crowd(&server, 12), "product:43");
    assert_eq!(findings(client)[0]["kind"], "stampede");
}

#[test]
fn the_subcommand_gates_a_job_and_shows_keys_as_text() {
    let server = TestServer::with(&[("requirepass", "secret")]);
    let (status, printed) = doctor(&server, &[], "");
    assert!(
        status == 1 && printed.contains("asks for a password"),
        "{printed}"
    );
    let (status, printed) = doctor(&server, &["--password", "secret"], "");
    assert!(status == 0 && printed.starts_with("All clear"), "{printed}");

    let client = &mut server.client();
    client.call("AUTH secret");
    client.call("SETRANGE blob 2000000 x");
    assert_eq!(doctor(&server, &[], "secret").0, 0);
    client.call("SETNX 'lock:\x1b[2J\n' me");
    let (status, printed) = doctor(&server, &[], "secret");
    assert_eq!(status, 3);
    assert!(
        printed.starts_with(r"SERIOUS  The lock lock:\x1b[2J\n was"),
        "{printed}"
    );
    assert!(!printed.contains('\x1b') && printed.contains("2 findings, 1 serious, in 2 keys"));

    let (status, printed) = doctor(&server, &["--json"], "secret");
    let report: Value = serde_json::from_str(&printed).unwrap();
    assert_eq!(
        (status, &report["findings"][1]["kind"]),
        (3, &"large-key".into())
    );
}

#[test]
fn a_step_needs_a_start() {
    let complaint = "ERR no checkup is under way. Try CACHE.DOCTOR START";
    TestServer::start()
        .client()
        .check(&[("CACHE.DOCTOR STEP", complaint)]);
}
