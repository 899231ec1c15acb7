//! The server's statistics as typed data, from which both INFO and `/metrics` are written.
//!
//! A field is declared once, with its metric, in its section's function in `commands/server/info/`.

use std::borrow::Cow;
use std::fmt::{self, Display, Formatter, Write};

/// One section of INFO.
pub struct Section {
    pub title: &'static str,
    pub fields: Fields,
}

pub struct Fields {
    all: Vec<Field>,
    /// Whether they are for `/metrics`. Otherwise a costly figure that INFO lacks may be left out.
    pub wants_metrics: bool,
}

pub struct Field {
    pub name: Cow<'static, str>,
    pub value: Figure,
    pub metrics: Vec<Metric>,
    /// Those of its metrics, and of its record's, such as `cmd="get"`.
    pub labels: Vec<(&'static str, String)>,
    /// Whether the field is a label of `redis_instance_info`.
    pub is_instance_label: bool,
    is_in_info: bool,
    /// Otherwise its metrics and labels are not kept.
    wants_metrics: bool,
}

pub enum Figure {
    Integer(i128),
    /// A number, and the decimal places that INFO gives it.
    Decimal(f64, usize),
    /// A part of 1, which INFO gives as `12.50%`.
    Percent(f64),
    /// `ok` or `err` in INFO, and 1 or 0 as a metric.
    Success(bool),
    Text(String),
    /// Several figures on one line, as in `cmdstat_get:calls=7,usec=20`.
    Record(Fields),
    /// For metrics only.
    Distribution(Box<Distribution>),
}

/// A summary or a histogram, in Prometheus's terms.
pub struct Distribution {
    pub is_histogram: bool,
    /// Upper bounds with the count up to each, or percentiles with their values.
    pub points: Vec<(f64, f64)>,
    pub count: u64,
    pub sum: f64,
}

/// A field's name in Prometheus: redis_exporter's if it has one, and otherwise `cachesrv_…`. A number's
/// name that ends in `_total` is a counter's, and any other a gauge's.
pub struct Metric {
    pub name: &'static str,
    pub help: &'static str,
    /// How many of the field's units make one of the metric's.
    pub divisor: f64,
}

impl Fields {
    pub fn of_section(wants_metrics: bool) -> Self {
        Self::with_capacity(64, wants_metrics)
    }

    fn with_capacity(fields: usize, wants_metrics: bool) -> Self {
        Self {
            all: Vec::with_capacity(fields),
            wants_metrics,
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &Field> {
        self.all.iter()
    }

    pub fn field(
        &mut self,
        name: impl Into<Cow<'static, str>>,
        value: impl Into<Figure>,
    ) -> &mut Field {
        let index = self.all.len();
        self.all.push(Field {
            name: name.into(),
            value: value.into(),
            metrics: Vec::new(),
            labels: Vec::new(),
            is_instance_label: false,
            is_in_info: true,
            wants_metrics: self.wants_metrics,
        });
        &mut self.all[index]
    }

    /// Adds a size, followed by its `_human` twin.
    pub fn bytes(&mut self, name: &'static str, bytes: usize) -> &mut Field {
        let power = (bytes.max(1).ilog2() / 10) as usize;
        let scaled = bytes as f64 / (1u64 << (10 * power)) as f64;
        let (unit, places) = (&"BKMGTPE"[power..=power], if power == 0 { 0 } else { 2 });
        let index = self.all.len();
        self.field(name, bytes);
        self.field(
            [name, "_human"].concat(),
            format!("{scaled:.places$}{unit}"),
        );
        &mut self.all[index]
    }

    /// Adds a [`Figure::Record`], whose fields `fill` adds.
    pub fn record(&mut self, name: String, fill: impl FnOnce(&mut Self)) -> &mut Field {
        let mut fields = Self::with_capacity(8, self.wants_metrics);
        fill(&mut fields);
        self.field(name, Figure::Record(fields))
    }

    /// Adds the figures, with spaces between their names, of what Redis does and cachesrv never does.
    pub fn zeros(&mut self, names: &'static str) {
        names
            .split_ascii_whitespace()
            .for_each(|name| _ = self.field(name, 0));
    }

    fn in_info(&self) -> impl Iterator<Item = &Field> {
        self.iter().filter(|it| it.is_in_info)
    }
}

impl Field {
    pub fn metric(&mut self, name: &'static str, help: &'static str) -> &mut Self {
        self.scaled_metric(name, 1.0, help)
    }

    /// A metric in a larger unit, such as seconds for a field in milliseconds.
    pub fn scaled_metric(
        &mut self,
        name: &'static str,
        divisor: f64,
        help: &'static str,
    ) -> &mut Self {
        if self.wants_metrics {
            self.metrics.push(Metric {
                name,
                help,
                divisor,
            });
        }
        self
    }

    pub fn label(&mut self, name: &'static str, value: impl Display) -> &mut Self {
        if self.wants_metrics {
            let value = value.to_string().replace(is_unprintable, "_");
            self.labels.push((name, value));
        }
        self
    }

    pub fn instance_label(&mut self) -> &mut Self {
        self.is_instance_label = true;
        self
    }

    /// Leaves the field out of INFO.
    pub fn metrics_only(&mut self) {
        self.is_in_info = false;
    }
}

impl Figure {
    pub fn number(&self) -> Option<f64> {
        match *self {
            Self::Integer(number) => Some(number as f64),
            Self::Decimal(number, _) | Self::Percent(number) => Some(number),
            Self::Success(is_ok) => Some(is_ok.into()),
            Self::Text(_) | Self::Record(_) | Self::Distribution(_) => None,
        }
    }
}

macro_rules! integer_figures {
    ($($type:ty),*) => {$(
        impl From<$type> for Figure {
            fn from(number: $type) -> Self {
                Self::Integer(number as i128)
            }
        }
    )*};
}

integer_figures!(bool, u16, i32, u32, i64, u64, usize, i128, u128);

impl From<String> for Figure {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<&str> for Figure {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl Section {
    /// Adds the section as INFO gives it. Most of its fields are integers with a fixed name, and
    /// `write!` would take several times as long over them.
    pub fn write_to(&self, out: &mut String) {
        out.extend(["# ", self.title, "\r\n"]);
        for field in self.fields.in_info() {
            match &field.name {
                Cow::Borrowed(name) => out.push_str(name),
                Cow::Owned(name) => out.push_str(&printable_name(name)),
            }
            out.push(':');
            match &field.value {
                Figure::Integer(number) => out.push_str(itoa::Buffer::new().format(*number)),
                Figure::Text(text) => out.push_str(&without(is_unprintable, text)),
                other => _ = write!(out, "{other}"),
            }
            out.push_str("\r\n");
        }
    }
}

/// The figure as INFO gives it, with no backslash or line break.
impl Display for Figure {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Integer(number) => write!(out, "{number}"),
            Self::Decimal(number, places) => write!(out, "{number:.places$}"),
            Self::Percent(part) => write!(out, "{:.2}%", 100.0 * part),
            Self::Success(is_ok) => out.write_str(if *is_ok { "ok" } else { "err" }),
            Self::Text(text) => out.write_str(&without(is_unprintable, text)),
            Self::Distribution(_) => Ok(()),
            Self::Record(fields) => fields.in_info().enumerate().try_for_each(|(index, it)| {
                let comma = if index == 0 { "" } else { "," };
                write!(out, "{comma}{}={}", it.name, it.value)
            }),
        }
    }
}

/// Paths and error codes are anyone's text. They must not start a line, and Spring, which reads
/// INFO as Java properties, fails on a stray backslash.
fn is_unprintable(letter: char) -> bool {
    letter.is_control() || letter == '\\'
}

fn printable_name(name: &str) -> Cow<'_, str> {
    without(|it| is_unprintable(it) || it == ':', name)
}

fn without(is_barred: impl Fn(char) -> bool + Copy, text: &str) -> Cow<'_, str> {
    match text.contains(is_barred) {
        true => text.replace(is_barred, "_").into(),
        false => text.into(),
    }
}
