//! Places on Earth as sorted-set scores.
//!
//! A score interleaves 26 bits each of longitude and latitude, so every cell of every coarser grid
//! is one range of scores. A search reads the cell around its centre and that cell's neighbours.

use std::ops::Range;

const FINEST: u32 = 26;
const MAX_LONGITUDE: f64 = 180.0;
/// Where the Web Mercator map ends.
const MAX_LATITUDE: f64 = 85.051_128_78;
/// In metres, as are all distances here. Both are the figures that Redis uses.
const EARTH_RADIUS: f64 = 6_372_797.560_856;
const HALF_EQUATOR: f64 = 20_037_726.37;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Point {
    pub longitude: f64,
    pub latitude: f64,
}

impl Point {
    /// Returns `None` for a place off the map.
    pub fn new(longitude: f64, latitude: f64) -> Option<Self> {
        (longitude.abs() <= MAX_LONGITUDE && latitude.abs() <= MAX_LATITUDE).then_some(Self {
            longitude,
            latitude,
        })
    }

    /// The centre of the cell that a score names.
    pub fn from_score(score: f64) -> Self {
        // A score that ZADD made negative wraps round, as in Redis.
        let bits = if score < 0.0 {
            score as i64 as u64
        } else {
            score as u64
        };
        let cell = Cell {
            column: even_bits(bits >> 1),
            row: even_bits(bits),
            level: FINEST,
        };
        let middle = |span: Range<f64>, max: f64| ((span.start + span.end) / 2.0).clamp(-max, max);
        Self {
            longitude: middle(cell.longitudes(), MAX_LONGITUDE),
            latitude: middle(cell.latitudes(), MAX_LATITUDE),
        }
    }

    pub fn score(self) -> f64 {
        Cell::around(self, FINEST).bits() as f64
    }

    /// The standard geohash, whose grid reaches the poles. A score's 52 bits fill only ten of its
    /// eleven characters.
    pub fn geohash(self) -> [u8; 11] {
        const ALPHABET: &[u8; 32] = b"0123456789bcdefghjkmnpqrstuvwxyz";
        let row = grid_index(self.latitude, 90.0, FINEST);
        let bits = Cell {
            row,
            ..Cell::around(self, FINEST)
        }
        .bits();
        std::array::from_fn(|index| match index {
            ..10 => ALPHABET[(bits >> (47 - 5 * index)) as usize % 32],
            _ => b'0',
        })
    }

    /// The great-circle distance, by the haversine formula.
    pub fn distance(self, other: Self) -> f64 {
        let across = ((other.longitude.to_radians() - self.longitude.to_radians()) / 2.0).sin();
        if across == 0.0 {
            return self.north_south_distance(other);
        }
        let (from, to) = (self.latitude.to_radians(), other.latitude.to_radians());
        let up = ((to - from) / 2.0).sin();
        let haversine = up * up + from.cos() * to.cos() * across * across;
        2.0 * EARTH_RADIUS * haversine.min(1.0).sqrt().asin()
    }

    fn north_south_distance(self, other: Self) -> f64 {
        EARTH_RADIUS * (other.latitude.to_radians() - self.latitude.to_radians()).abs()
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Shape {
    Circle { radius: f64 },
    Box { width: f64, height: f64 },
}

#[derive(Clone, Copy, Debug)]
pub struct Area {
    pub centre: Point,
    pub shape: Shape,
}

impl Area {
    /// How far `point` is from the centre, if it lies inside.
    pub fn distance_to(&self, point: Point) -> Option<f64> {
        match self.shape {
            // The margin is far above any rounding, so this only saves the trigonometry.
            Shape::Circle { radius } if point.north_south_distance(self.centre) > radius + 1.0 => {
                None
            }
            Shape::Circle { radius } => {
                Some(self.centre.distance(point)).filter(|&far| far <= radius)
            }
            Shape::Box { width, height } => {
                let abreast = Point {
                    latitude: point.latitude,
                    ..self.centre
                };
                let inside = point.north_south_distance(self.centre) <= height / 2.0
                    && point.distance(abreast) <= width / 2.0;
                inside.then(|| self.centre.distance(point))
            }
        }
    }

    /// Disjoint ranges of scores that cover the area, in the order in which Redis reads them:
    /// that order shows in the reply to a search that isn't sorted.
    pub fn score_ranges(&self) -> Vec<Range<f64>> {
        const STEPS: [(i32, i32); 9] = [
            (0, 0),
            (0, 1),
            (0, -1),
            (1, 0),
            (-1, 0),
            (1, 1),
            (-1, 1),
            (1, -1),
            (-1, -1),
        ];
        let (longitudes, latitudes) = self.bounds();
        let mut home = Cell::around(self.centre, self.level());
        let falls_short = home.step(0, 1).latitudes().end < latitudes.end
            || home.step(0, -1).latitudes().start > latitudes.start
            || home.step(1, 0).longitudes().end < longitudes.end
            || home.step(-1, 0).longitudes().start > longitudes.start;
        if falls_short && home.level > 1 {
            home = Cell::around(self.centre, home.level - 1);
        }

        let reaches = |step: i32, cell: Range<f64>, area: &Range<f64>| match step {
            _ if home.level == 1 => true,
            1 => cell.end <= area.end,
            -1 => cell.start >= area.start,
            _ => true,
        };
        let mut ranges = Vec::with_capacity(STEPS.len());
        for (east, north) in STEPS {
            let scores = home.step(east, north).scores();
            if reaches(east, home.longitudes(), &longitudes)
                && reaches(north, home.latitudes(), &latitudes)
                && !ranges.contains(&scores)
            {
                ranges.push(scores);
            }
        }
        ranges
    }

    /// The longitudes and latitudes of a rectangle around the area.
    fn bounds(&self) -> (Range<f64>, Range<f64>) {
        let Point {
            longitude,
            latitude,
        } = self.centre;
        let (across, up) = match self.shape {
            Shape::Circle { radius } => (radius, radius),
            Shape::Box { width, height } => (width / 2.0, height / 2.0),
        };
        let up = (up / EARTH_RADIUS).to_degrees();
        // Degrees of longitude are shortest along the edge nearest to a pole.
        let edge = (latitude.abs() + up).min(90.0);
        let across = (across / EARTH_RADIUS / edge.to_radians().cos()).to_degrees();
        (
            longitude - across..longitude + across,
            latitude - up..latitude + up,
        )
    }

    /// A grid whose cells are about as large as the area.
    fn level(&self) -> u32 {
        let reach = match self.shape {
            Shape::Circle { radius } => radius,
            Shape::Box { width, height } => width.hypot(height) / 2.0,
        };
        let doublings = (0..32)
            .take_while(|&times| reach * 2f64.powi(times) < HALF_EQUATOR)
            .count();
        // Cells are narrower near the poles.
        let latitude = self.centre.latitude.abs();
        let margin = 1 + u32::from(latitude > 66.0) + u32::from(latitude > 80.0);
        (doublings as u32).saturating_sub(margin).clamp(1, FINEST)
    }
}

/// A cell of the grid that has 2^`level` columns and rows.
#[derive(Clone, Copy)]
struct Cell {
    column: u32,
    row: u32,
    level: u32,
}

impl Cell {
    fn around(point: Point, level: u32) -> Self {
        Self {
            column: grid_index(point.longitude, MAX_LONGITUDE, level),
            row: grid_index(point.latitude, MAX_LATITUDE, level),
            level,
        }
    }

    /// A neighbour, wrapping around at the edges of the map.
    fn step(self, east: i32, north: i32) -> Self {
        let moved = |index: u32, by: i32| match by {
            0 => index,
            _ => index.wrapping_add_signed(by) % (1 << self.level),
        };
        Self {
            column: moved(self.column, east),
            row: moved(self.row, north),
            ..self
        }
    }

    fn bits(self) -> u64 {
        spread(self.column) << 1 | spread(self.row)
    }

    fn scores(self) -> Range<f64> {
        let score = |bits: u64| (bits << (2 * (FINEST - self.level))) as f64;
        score(self.bits())..score(self.bits() + 1)
    }

    fn longitudes(self) -> Range<f64> {
        grid_span(self.column, MAX_LONGITUDE, self.level)
    }

    fn latitudes(self) -> Range<f64> {
        grid_span(self.row, MAX_LATITUDE, self.level)
    }
}

fn grid_index(degrees: f64, max: f64, level: u32) -> u32 {
    ((degrees + max) / (2.0 * max) * f64::from(1 << level)) as u32
}

fn grid_span(index: u32, max: f64, level: u32) -> Range<f64> {
    let edge = |index: f64| index / f64::from(1 << level) * (2.0 * max) - max;
    edge(index.into())..edge(f64::from(index) + 1.0)
}

/// Masks that keep alternate groups of 1, 2, 4, 8, 16 and 32 bits.
const GROUPS: [u64; 6] = [
    0x5555_5555_5555_5555,
    0x3333_3333_3333_3333,
    0x0f0f_0f0f_0f0f_0f0f,
    0x00ff_00ff_00ff_00ff,
    0x0000_ffff_0000_ffff,
    0x0000_0000_ffff_ffff,
];

/// Moves bit n to bit 2n.
fn spread(bits: u32) -> u64 {
    (0..5).rfold(bits.into(), |bits, round| {
        (bits | bits << (1 << round)) & GROUPS[round]
    })
}

/// Moves bit 2n to bit n.
fn even_bits(bits: u64) -> u32 {
    (0..5).fold(bits & GROUPS[0], |bits, round| {
        (bits | bits >> (1 << round)) & GROUPS[round + 1]
    }) as u32
}

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn scores_hashes_and_distances_are_those_of_redis() {
        let score = Point::new(2.3522, 48.8566).unwrap().score();
        assert_eq!(score, 3_663_832_779_122_514.0);
        let paris = Point::from_score(score);
        assert_eq!(
            Some(paris),
            Point::new(2.352_198_064_327_24, 48.856_599_530_349_3)
        );
        assert_eq!(&paris.geohash(), b"u09tvw0f640");
        let london = Point::from_score(2_163_557_714_838_307.0);
        assert_eq!(format!("{:.4}", paris.distance(london)), "343626.8434");
    }

    #[test]
    fn every_point_of_an_area_is_in_exactly_one_of_its_ranges() {
        let rng = &mut StdRng::seed_from_u64(1);
        let mut inside = 0;
        for _ in 0..4000 {
            let centre = Point::new(
                rng.random_range(-180.0..180.0),
                rng.random_range(-85.0..85.0),
            )
            .unwrap();
            let size = 10f64.powf(rng.random_range(1.0..7.5));
            let shape = match rng.random() {
                true => Shape::Circle { radius: size },
                false => Shape::Box {
                    width: size * rng.random_range(0.1..2.0),
                    height: size,
                },
            };
            let area = Area { centre, shape };
            let ranges = area.score_ranges();
            let degrees = (size / EARTH_RADIUS).to_degrees();
            for _ in 0..50 {
                let east =
                    degrees * rng.random_range(-1.0..1.0) / centre.latitude.to_radians().cos();
                let longitude = (centre.longitude + east + 180.0).rem_euclid(360.0) - 180.0;
                let latitude = centre.latitude + degrees * rng.random_range(-1.0..1.0);
                if let Some(score) = Point::new(longitude, latitude).map(Point::score)
                    && area.distance_to(Point::from_score(score)).is_some()
                {
                    inside += 1;
                    let found = ranges.iter().filter(|range| range.contains(&score)).count();
                    assert_eq!(found, 1, "{longitude},{latitude} in {area:?}");
                }
            }
        }
        assert!(inside > 50_000);
    }
}
