//! Finding the places within a circle or a box.

use super::query::{Form, Order, Query};
use super::{reply_point, show_distance};
use crate::commands::prelude::*;
use crate::values::Element;
use crate::values::geo::{Area, Point};
use crate::values::sorted_set::SortedSet;

command!("geosearch", arity -7, GEO, READONLY, keys [at(1) READ],
    |cx, args| search(cx, args, Form::Search),
    "key (FROMMEMBER member | FROMLONLAT longitude latitude) \
     (BYRADIUS radius unit | BYBOX width height unit) [ASC | DESC] [COUNT count [ANY]] \
     [WITHCOORD] [WITHDIST] [WITHHASH]", "Returns the places within a circle or a box.");
command!("geosearchstore", arity -8, GEO, WRITE | DENYOOM, keys [at(1) UPDATE | WHOLE, at(2) READ],
    |cx, args| search(cx, args, Form::SearchStore),
    "destination source (FROMMEMBER member | FROMLONLAT longitude latitude) \
     (BYRADIUS radius unit | BYBOX width height unit) [ASC | DESC] [COUNT count [ANY]] [STOREDIST]",
    "Stores the places within a circle or a box.");
command!("georadius", arity -6, GEO, WRITE | DENYOOM,
    keys [at(1) READ, after("STORE", 6) UPDATE | WHOLE, after("STOREDIST", 6) UPDATE | WHOLE],
    |cx, args| search(cx, args, Form::Radius { may_store: true }),
    "key longitude latitude radius unit [WITHCOORD] [WITHDIST] [WITHHASH] [COUNT count [ANY]] \
     [ASC | DESC] [STORE key | STOREDIST key]",
    "An old form of GEOSEARCH and GEOSEARCHSTORE, around a position.");
command!("georadius_ro", arity -6, GEO, READONLY, keys [at(1) READ],
    |cx, args| search(cx, args, Form::Radius { may_store: false }),
    "key longitude latitude radius unit [WITHCOORD] [WITHDIST] [WITHHASH] [COUNT count [ANY]] \
     [ASC | DESC]", "An old form of GEOSEARCH, around a position.");
command!("georadiusbymember", arity -5, GEO, WRITE | DENYOOM,
    keys [at(1) READ, after("STORE", 5) UPDATE | WHOLE, after("STOREDIST", 5) UPDATE | WHOLE],
    |cx, args| search(cx, args, Form::RadiusByMember { may_store: true }),
    "key member radius unit [WITHCOORD] [WITHDIST] [WITHHASH] [COUNT count [ANY]] [ASC | DESC] \
     [STORE key | STOREDIST key]", "An old form of GEOSEARCH and GEOSEARCHSTORE, around a member.");
command!("georadiusbymember_ro", arity -5, GEO, READONLY, keys [at(1) READ],
    |cx, args| search(cx, args, Form::RadiusByMember { may_store: false }),
    "key member radius unit [WITHCOORD] [WITHDIST] [WITHHASH] [COUNT count [ANY]] [ASC | DESC]",
    "An old form of GEOSEARCH, around a member.");

struct Found<'a> {
    member: Element<'a>,
    score: f64,
    /// In the query's unit.
    distance: f64,
}

fn search(cx: &mut Context, args: Args, form: Form) -> Result {
    let limit = cx.db.config().packing.sorted_set;
    let places = cx.db.read(form.source(args))?;
    let query = Query::parse(form, args, places)?;
    let found = places
        .zip(query.area())
        .map_or_else(Vec::new, |(places, area)| find(places, area, &query));
    let Some(destination) = query.destination else {
        cx.reply.array(found.len());
        found
            .iter()
            .for_each(|place| reply_place(cx.reply, place, &query));
        return Ok(());
    };
    let score = |place: &Found| {
        if query.stores_distances {
            place.distance
        } else {
            place.score
        }
    };
    let members = found.iter().map(|place| (&*place.member, score(place)));
    let result = SortedSet::from_members(members, limit);
    cx.reply.integer(result.len());
    let event = if form.is_legacy() {
        "georadiusstore"
    } else {
        "geosearchstore"
    };
    cx.db.store(destination, result, Event::sorted_set(event));
    Ok(())
}

fn find<'a>(places: &'a SortedSet, area: Area, query: &Query) -> Vec<Found<'a>> {
    let count = query.count.unwrap_or(usize::MAX);
    let most = if query.any { count } else { usize::MAX };
    let rank = |bound: f64| places.count_scores_while(|score| score < bound);
    let mut found = Vec::new();
    'search: for scores in area.score_ranges() {
        for (member, score) in places.range(rank(scores.start)..rank(scores.end)) {
            if let Some(metres) = area.distance_to(Point::from_score(score)) {
                let distance = metres / query.metres_per_unit;
                found.push(Found {
                    member,
                    score,
                    distance,
                });
                if found.len() == most {
                    break 'search;
                }
            }
        }
    }

    let wants_nearest = query.count.is_some() && !query.any;
    let sign = match query.order.or(wants_nearest.then_some(Order::NearestFirst)) {
        Some(Order::NearestFirst) => 1.0,
        Some(Order::FarthestFirst) => -1.0,
        None => return found,
    };
    if count < found.len() {
        // Only those that can make the count are sorted. Ties keep their order.
        let mut keys = Vec::from_iter(found.iter().map(|it| sign * it.distance));
        let (_, &mut last, _) = keys.select_nth_unstable_by(count - 1, f64::total_cmp);
        found.retain(|it| sign * it.distance <= last);
    }
    found.sort_by(|a, b| (sign * a.distance).total_cmp(&(sign * b.distance)));
    found.truncate(count);
    found
}

fn reply_place(reply: &mut Reply, place: &Found, query: &Query) {
    if query.details() > 0 {
        reply.array(1 + query.details());
    }
    reply.bulk(&*place.member);
    if query.with_distance {
        reply.bulk(show_distance(place.distance));
    }
    if query.with_hash {
        reply.integer(place.score as i64);
    }
    if query.with_coordinates {
        reply_point(reply, Point::from_score(place.score));
    }
}
