//! Reading the arguments of a search.

use super::{locate, metres_per, point};
use crate::commands::prelude::*;
use crate::values::geo::{Area, Point, Shape};
use crate::values::sorted_set::SortedSet;

/// The commands that search differ in where they take the area, and in whether they may store.
#[derive(Clone, Copy)]
pub enum Form {
    Radius { may_store: bool },
    RadiusByMember { may_store: bool },
    Search,
    SearchStore,
}

impl Form {
    pub fn source<'a>(self, args: Args<'a>) -> &'a [u8] {
        if let Self::SearchStore = self {
            args[2]
        } else {
            args[1]
        }
    }

    pub fn is_legacy(self) -> bool {
        matches!(self, Self::Radius { .. } | Self::RadiusByMember { .. })
    }

    fn takes_store_option(self) -> bool {
        matches!(
            self,
            Self::Radius { may_store: true } | Self::RadiusByMember { may_store: true }
        )
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    NearestFirst,
    FarthestFirst,
}

#[derive(Clone, Copy)]
enum Centre {
    Given(Point),
    /// It has no position if the key is missing, which is no error.
    Member(Option<Point>),
}

#[derive(Default)]
pub struct Query<'a> {
    centre: Option<Centre>,
    shape: Option<Shape>,
    pub metres_per_unit: f64,
    pub order: Option<Order>,
    pub count: Option<usize>,
    /// Whether any `count` places will do, rather than the nearest.
    pub any: bool,
    pub with_distance: bool,
    pub with_hash: bool,
    pub with_coordinates: bool,
    pub destination: Option<&'a [u8]>,
    pub stores_distances: bool,
}

impl<'a> Query<'a> {
    pub fn parse(form: Form, args: Args<'a>, places: Option<&SortedSet>) -> Result<Self> {
        let mut query = Self::default();
        let rest = match form {
            Form::Radius { .. } => {
                query.centre = Some(Centre::Given(point(args[2], args[3])?));
                query.set_circle(args[4], args[5])?;
                &args[6..]
            }
            Form::RadiusByMember { .. } => {
                query.set_member(places, args[2])?;
                if places.is_some() {
                    query.set_circle(args[3], args[4])?;
                }
                &args[5..]
            }
            Form::Search => &args[2..],
            Form::SearchStore => {
                query.destination = Some(args[1]);
                &args[3..]
            }
        };
        query.read_options(form, Options(rest), places)?;
        query.check(form, args[0])?;
        Ok(query)
    }

    /// There is one whenever the key exists.
    pub fn area(&self) -> Option<Area> {
        let (Centre::Given(centre) | Centre::Member(Some(centre))) = self.centre? else {
            return None;
        };
        Some(Area {
            centre,
            shape: self.shape?,
        })
    }

    /// How many of the WITH options were given.
    pub fn details(&self) -> usize {
        [self.with_distance, self.with_hash, self.with_coordinates]
            .map(usize::from)
            .iter()
            .sum()
    }

    fn read_options(
        &mut self,
        form: Form,
        mut options: Options<'a>,
        places: Option<&SortedSet>,
    ) -> Result {
        while let Some(option) = options.next_keyword() {
            match &*option {
                b"WITHDIST" => self.with_distance = true,
                b"WITHHASH" => self.with_hash = true,
                b"WITHCOORD" => self.with_coordinates = true,
                b"ANY" => self.any = true,
                b"ASC" => self.order = Some(Order::NearestFirst),
                b"DESC" => self.order = Some(Order::FarthestFirst),
                b"COUNT" => match options.value()?.integer()? {
                    count @ 1.. => self.count = Some(count as usize),
                    _ => return Err(Error::other("COUNT must be > 0")),
                },
                b"STORE" | b"STOREDIST" if form.takes_store_option() => {
                    self.destination = Some(options.value()?);
                    self.stores_distances = *option == *b"STOREDIST";
                }
                _ if form.is_legacy() => return Err(Error::Syntax),
                b"STOREDIST" if self.destination.is_some() => self.stores_distances = true,
                b"FROMMEMBER" if !matches!(self.centre, Some(Centre::Given(_))) => {
                    self.set_member(places, options.value()?)?;
                }
                b"FROMLONLAT" if !matches!(self.centre, Some(Centre::Member(_))) => {
                    self.centre = Some(Centre::Given(point(options.value()?, options.value()?)?));
                }
                b"BYRADIUS" if !matches!(self.shape, Some(Shape::Box { .. })) => {
                    self.set_circle(options.value()?, options.value()?)?;
                }
                b"BYBOX" if !matches!(self.shape, Some(Shape::Circle { .. })) => {
                    self.set_box(options.value()?, options.value()?, options.value()?)?;
                }
                _ => return Err(Error::Syntax),
            }
        }
        Ok(())
    }

    fn check(&self, form: Form, name: &[u8]) -> Result {
        let name = name.shown();
        let complaint = if self.destination.is_some() && self.details() > 0 {
            let storing = if form.is_legacy() {
                "STORE option in GEORADIUS"
            } else {
                "GEOSEARCHSTORE"
            };
            format!("{storing} is not compatible with WITHDIST, WITHHASH and WITHCOORD options")
        } else if self.centre.is_none() {
            format!("exactly one of FROMMEMBER or FROMLONLAT can be specified for {name}")
        } else if self.shape.is_none() && !form.is_legacy() {
            format!("exactly one of BYRADIUS and BYBOX can be specified for {name}")
        } else if self.any && self.count.is_none() {
            "the ANY argument requires COUNT argument".into()
        } else {
            return Ok(());
        };
        Err(Error::other(complaint))
    }

    fn set_member(&mut self, places: Option<&SortedSet>, member: &[u8]) -> Result {
        let position = locate(places, member);
        if places.is_some() && position.is_none() {
            return Err(Error::other("could not decode requested zset member"));
        }
        self.centre = Some(Centre::Member(position));
        Ok(())
    }

    fn set_circle(&mut self, radius: &[u8], unit: &[u8]) -> Result {
        let radius = radius
            .float()
            .or(Err(Error::other("need numeric radius")))?;
        if radius < 0.0 {
            return Err(Error::other("radius cannot be negative"));
        }
        self.metres_per_unit = metres_per(unit)?;
        self.shape = Some(Shape::Circle {
            radius: radius * self.metres_per_unit,
        });
        Ok(())
    }

    fn set_box(&mut self, width: &[u8], height: &[u8], unit: &[u8]) -> Result {
        let width = width.float().or(Err(Error::other("need numeric width")))?;
        let height = height
            .float()
            .or(Err(Error::other("need numeric height")))?;
        if width < 0.0 || height < 0.0 {
            return Err(Error::other("height or width cannot be negative"));
        }
        self.metres_per_unit = metres_per(unit)?;
        let [width, height] = [width, height].map(|side| side * self.metres_per_unit);
        self.shape = Some(Shape::Box { width, height });
        Ok(())
    }
}
