//! Places, kept as the members of a sorted set.

mod query;
mod search;

use crate::commands::prelude::*;
use crate::values::geo::Point;
use crate::values::sorted_set::SortedSet;

fn point(longitude: &[u8], latitude: &[u8]) -> Result<Point> {
    let (longitude, latitude) = (longitude.float()?, latitude.float()?);
    Point::new(longitude, latitude).ok_or_else(|| {
        Error::other(format!(
            "invalid longitude,latitude pair {longitude:.6},{latitude:.6}"
        ))
    })
}

fn metres_per(unit: &[u8]) -> Result<f64> {
    match &*unit.keyword() {
        b"M" => Ok(1.0),
        b"KM" => Ok(1000.0),
        b"FT" => Ok(0.3048),
        b"MI" => Ok(1609.34),
        _ => Err(Error::other(
            "unsupported unit provided. please use M, KM, FT, MI",
        )),
    }
}

fn locate(places: Option<&SortedSet>, member: &[u8]) -> Option<Point> {
    places?.score(member).map(Point::from_score)
}

fn reply_point(reply: &mut Reply, point: Point) {
    reply.array(2);
    reply.double(point.longitude);
    reply.double(point.latitude);
}

fn show_distance(distance: f64) -> String {
    // Printing a float to a precision is exact, and several times slower.
    let units = (distance * 10_000.0).round_ties_even() as u64;
    format!("{}.{:04}", units / 10_000, units % 10_000)
}

command!("geoadd", arity -5, GEO, WRITE | DENYOOM, keys [at(1) UPDATE], geoadd,
    "key [NX | XX] [CH] (longitude latitude member)...", "Adds places, or moves them.");

fn geoadd(cx: &mut Context, args: Args) -> Result {
    let is_flag = |arg: &&&[u8]| matches!(&*arg.keyword(), b"NX" | b"XX" | b"CH");
    let (flags, rest) = args[2..].split_at(args[2..].iter().take_while(is_flag).count());
    let [only_new, only_existing, counts_moves] =
        ["nx", "xx", "ch"].map(|flag| flags.iter().any(|it| it.is(flag)));
    let (triples, extra) = rest.as_chunks();
    if triples.is_empty() || !extra.is_empty() || (only_new && only_existing) {
        return Err(Error::Syntax);
    }
    let scored = triples
        .iter()
        .map(|[x, y, member]| Ok((*member, point(x, y)?.score())));
    let scored = scored.collect::<Result<Vec<_>>>()?;

    let limit = cx.db.config().packing.sorted_set;
    let mut places = cx.db.edit_or_create::<SortedSet>(args[1])?;
    let (mut added, mut moved) = (0, 0);
    for (member, score) in scored {
        if (only_new || only_existing) && places.score(member).is_some() == only_new {
            continue;
        }
        match places.insert(member, score, limit) {
            None => added += 1,
            Some(previous) => moved += usize::from(previous != score),
        }
    }
    if added + moved > 0 {
        places.record(Event::sorted_set("zadd"));
    }
    cx.reply
        .integer(if counts_moves { added + moved } else { added });
    Ok(())
}

command!("geopos", arity -2, GEO, READONLY, keys [at(1) READ], geopos,
    "key [member...]", "Returns the longitude and latitude of places.");

fn geopos(cx: &mut Context, args: Args) -> Result {
    let places = cx.db.read(args[1])?;
    cx.reply.array(args.len() - 2);
    for member in &args[2..] {
        match locate(places, member) {
            Some(point) => reply_point(cx.reply, point),
            None => cx.reply.null_array(),
        }
    }
    Ok(())
}

command!("geohash", arity -2, GEO, READONLY, keys [at(1) READ], geohash,
    "key [member...]", "Returns the geohash strings of places.");

fn geohash(cx: &mut Context, args: Args) -> Result {
    let places = cx.db.read(args[1])?;
    cx.reply.array(args.len() - 2);
    for member in &args[2..] {
        cx.reply
            .optional_bulk(locate(places, member).map(Point::geohash));
    }
    Ok(())
}

command!("geodist", arity -4, GEO, READONLY, keys [at(1) READ], geodist,
    "key member1 member2 [M | KM | FT | MI]", "Returns the distance between two places.");

fn geodist(cx: &mut Context, args: Args) -> Result {
    let unit = match args[4..] {
        [] => 1.0,
        [unit] => metres_per(unit)?,
        _ => return Err(Error::Syntax),
    };
    let places = cx.db.read(args[1])?;
    let ends = locate(places, args[2]).zip(locate(places, args[3]));
    cx.reply
        .optional_bulk(ends.map(|(from, to)| show_distance(from.distance(to) / unit)));
    Ok(())
}
