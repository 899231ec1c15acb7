//! What a connection is called.

use crate::commands::prelude::*;

/// Allows only what cannot be taken for another field or line of CLIENT LIST.
fn label(text: &[u8], what: &str) -> Result<String> {
    if !text.iter().all(u8::is_ascii_graphic) {
        return Err(Error::other(format!(
            "{what} cannot contain spaces, newlines or special characters."
        )));
    }
    Ok(String::from_utf8_lossy(text).into())
}

pub fn client_name(text: &[u8]) -> Result<String> {
    label(text, "Client names")
}

command!("client|id", arity 2, CONNECTION, NOSCRIPT | ANYTIME | KEEPS_CACHING, keys [], id,
    "", "Returns the connection's number.");

fn id(cx: &mut Context, _: Args) -> Result {
    cx.reply.integer(cx.session.client.id);
    Ok(())
}

command!("client|setname", arity 3, CONNECTION, NOSCRIPT | ANYTIME | KEEPS_CACHING, keys [],
    set_name,
    "connection-name", "Names the connection. An empty name removes it.",
    routing: &["all_nodes", "all_succeeded"]);

fn set_name(cx: &mut Context, args: Args) -> Result {
    cx.session.client.profile.lock().name = client_name(args[2])?;
    cx.reply.ok();
    Ok(())
}

command!("client|getname", arity 2, CONNECTION, NOSCRIPT | ANYTIME | KEEPS_CACHING, keys [],
    get_name,
    "", "Returns the connection's name.");

fn get_name(cx: &mut Context, _: Args) -> Result {
    let name = &cx.session.client.profile.lock().name;
    cx.reply.optional_bulk((!name.is_empty()).then_some(name));
    Ok(())
}

command!("client|setinfo", arity 4, CONNECTION, NOSCRIPT | ANYTIME | KEEPS_CACHING, keys [],
    set_info,
    "(LIB-NAME libname | LIB-VER libver)", "Says which client library this is.",
    routing: &["all_nodes", "all_succeeded"]);

fn set_info(cx: &mut Context, args: Args) -> Result {
    let (mut profile, option) = (cx.session.client.profile.lock(), args[2].shown());
    let field = match &*args[2].keyword() {
        b"LIB-NAME" => &mut profile.library,
        b"LIB-VER" => &mut profile.library_version,
        _ => return Err(Error::other(format!("Unrecognized option '{option}'"))),
    };
    *field = label(args[3], &option)?;
    cx.reply.ok();
    Ok(())
}
