//! Places and searches among them.

use crate::support::{Client, TestServer};

fn with_cities(server: &TestServer) -> Client {
    let mut client = server.client();
    let add = "GEOADD map 2.3522 48.8566 paris -0.1276 51.5072 london 4.3517 50.8503 brussels";
    client.check(&[(add, "3")]);
    client
}

#[test]
fn places_have_the_scores_and_distances_that_redis_gives() {
    with_cities(&TestServer::start()).check(&[
        ("ZSCORE map paris", "3663832779122514"),
        (
            "GEOPOS map paris nowhere",
            "[[2.35219806432724, 48.8565995303493], nil]",
        ),
        ("GEOHASH map paris nowhere", "[u09tvw0f640, nil]"),
        ("GEODIST map paris london km", "343.6268"),
        ("GEOADD map NX CH 1 1 paris", "0"),
        ("GEOADD map XX CH 1 1 paris 2 2 rome", "1"),
        (
            "GEOADD map 3 3 oslo 0 90 pole",
            "ERR invalid longitude,latitude pair 0.000000,90.000000",
        ),
        ("ZCARD map", "3"),
    ]);
}

#[test]
fn searches_sort_limit_and_store() {
    with_cities(&TestServer::start()).check(&[
        (
            "GEOSEARCH map FROMMEMBER paris BYRADIUS 300 km DESC",
            "[brussels, paris]",
        ),
        (
            "GEOSEARCH map FROMLONLAT 0 51 BYBOX 700 200 km ASC",
            "[london, brussels]",
        ),
        ("GEORADIUS map 4 51 900 km COUNT 1", "[brussels]"),
        (
            "GEORADIUSBYMEMBER map paris 400 km WITHDIST DESC COUNT 1",
            "[[london, 343.6268]]",
        ),
        (
            "GEOSEARCHSTORE near map FROMMEMBER london BYRADIUS 400 km STOREDIST",
            "3",
        ),
        ("ZRANGE near 0 -1", "[london, brussels, paris]"),
        ("GEORADIUS map 100 0 1 km STORE near", "0"),
        ("EXISTS near", "0"),
    ]);
}

#[test]
fn a_search_crosses_the_date_line() {
    TestServer::start().client().check(&[
        ("GEOADD map 179.9 0 west -179.95 0 east", "2"),
        (
            "GEOSEARCH map FROMLONLAT 179.99 0 BYRADIUS 20 km ASC",
            "[east, west]",
        ),
    ]);
}
