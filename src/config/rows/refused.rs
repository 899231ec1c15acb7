//! Redis's settings for features that we lack. Turning one on is an error.

use crate::config::{
    formats::AnyWords,
    setting::{Setting, Support},
};

const fn refused(
    name: &'static str,
    except: &'static [&'static str],
    why: &'static str,
) -> Setting {
    Setting::new(name, &AnyWords, Support::Refused { except }, why)
}

const MODULES: &str = "There are no modules.";

#[rustfmt::skip]
pub const ROWS: &[Setting] = &[
    refused("sentinel", &[], "There is no Sentinel mode: run `redis-sentinel` beside cachesrv."),
    refused("loadmodule", &[], MODULES),
    refused("locale-collate", &["", "C", "POSIX", "C.UTF-8", "C.utf8"], "Strings are compared byte by byte."),
    refused("import-mode", &["no"], "Keys expire and are evicted during an import too."),
    refused("rdma-port", &["0"], "There is no RDMA."),
];
