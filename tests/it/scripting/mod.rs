mod busy;
mod errors;
mod eval;
mod flags;
mod functions;
mod lane;
mod libraries;
mod runtime;
mod sandbox;

use crate::support::Client;

const OOM: &str = "OOM command not allowed when used memory > 'maxmemory'.";

impl Client {
    /// Runs a script with no keys. An error is shown without the script's name and line after it.
    pub fn eval(&mut self, script: &str) -> String {
        let reply = self.call(&format!("EVAL '{script}' 0"));
        reply.split(" script: ").next().unwrap().into()
    }

    #[track_caller]
    pub fn check_scripts(&mut self, steps: &[(&str, &str)]) {
        for (script, expected) in steps {
            assert_eq!(self.eval(script), *expected, "{script}");
        }
    }
}
