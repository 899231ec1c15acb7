//! The settings of LATENCY.

use super::formats::{Format, Result, Shape, split};

#[derive(Clone)]
pub struct LatencySettings {
    /// In milliseconds, or 0.
    pub monitor_threshold: u64,
    pub is_tracking: bool,
    pub percentiles: Vec<f64>,
}

impl Default for LatencySettings {
    fn default() -> Self {
        Self {
            monitor_threshold: 0,
            is_tracking: true,
            percentiles: vec![50.0, 99.0, 99.9],
        }
    }
}

pub struct Percentiles;

impl Format for Percentiles {
    type Value = Vec<f64>;
    const SHAPE: Shape = Shape::Words;
    const PLACEHOLDER: &str = "PERCENT...";

    fn set(&self, value: &mut Vec<f64>, text: &[u8]) -> Result<()> {
        let percentile = |word: &Vec<u8>| match String::from_utf8_lossy(word).parse::<f64>() {
            Ok(number @ 0.0..=100.0) => Ok(number),
            Ok(_) => Err(
                "latency-tracking-info-percentiles parameters should sit between [0.0,100.0]"
                    .into(),
            ),
            Err(_) => Err("Invalid latency-tracking-info-percentiles parameters".into()),
        };
        let words = split(text)?;
        *value = words
            .iter()
            .filter(|it| !it.is_empty())
            .map(percentile)
            .collect::<Result<_>>()?;
        Ok(())
    }

    fn print(&self, value: &Vec<f64>) -> Vec<u8> {
        Vec::from_iter(value.iter().map(f64::to_string))
            .join(" ")
            .into()
    }
}
