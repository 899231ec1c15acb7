//! INCREX: a counter with bounds and a TTL, as a rate limit needs.

use crate::commands::expiry::TtlOption;
use crate::commands::prelude::*;
use crate::keyspace::{Entry, Expiry};
use crate::number::add_decimals;

#[derive(Clone, Copy)]
enum Amount<'a> {
    Integer(i64),
    /// As it was written, since decimals are added as text.
    Decimal(&'a [u8]),
}

#[derive(Default)]
struct Increment<'a> {
    amount: Option<Amount<'a>>,
    lower: Option<&'a [u8]>,
    upper: Option<&'a [u8]>,
    /// Whether a result out of bounds becomes the bound. Otherwise nothing changes.
    saturates: bool,
    ttl: TtlOption<'a>,
    persists: bool,
    /// ENX: a key that has a TTL keeps it.
    spares_ttl: bool,
}

command!("increx", arity -2, STRING, WRITE | DENYOOM | FAST, keys [at(1) READ | UPDATE], increx,
    "key [BYFLOAT increment | BYINT increment] [SATURATE] [LBOUND lowest] [UBOUND highest] \
     [EX seconds | PX milliseconds | EXAT unix-time-seconds | PXAT unix-time-milliseconds | \
     PERSIST] [ENX]",
    "Adds to a number within bounds and sets its TTL. Returns the number and what was added.");

fn increx(cx: &mut Context, args: Args) -> Result {
    let increment = Increment::parse(&args[2..])?;
    match increment.amount.unwrap_or(Amount::Integer(1)) {
        Amount::Integer(amount) => increment.add_integer(cx, args[1], amount),
        Amount::Decimal(amount) => increment.add_decimal(cx, args[1], amount),
    }
}

impl<'a> Increment<'a> {
    fn parse(args: Args<'a>) -> Result<Self> {
        let (mut it, mut options) = (Self::default(), Options(args));
        while let Some(option) = options.next_keyword() {
            let changes_ttl = it.ttl.is_given() || it.persists;
            match &*option {
                b"BYINT" if it.amount.is_none() => {
                    it.amount = Some(Amount::Integer(integer(options.value()?, "Increment")?));
                }
                b"BYFLOAT" if it.amount.is_none() => {
                    let amount = options.value()?;
                    if float(amount, "Increment")?.is_infinite() {
                        return Err(Error::other("BYFLOAT increment cannot be Infinity"));
                    }
                    it.amount = Some(Amount::Decimal(amount));
                }
                b"LBOUND" if it.lower.is_none() => it.lower = Some(options.value()?),
                b"UBOUND" if it.upper.is_none() => it.upper = Some(options.value()?),
                b"SATURATE" if !it.saturates => it.saturates = true,
                b"ENX" if !it.spares_ttl && !it.persists => it.spares_ttl = true,
                b"PERSIST" if !it.spares_ttl && !changes_ttl => it.persists = true,
                option if !changes_ttl => it.ttl.read(option, &mut options)?,
                _ => return Err(Error::Syntax),
            }
        }
        Ok(it)
    }

    fn add_integer(&self, cx: &mut Context, key: &[u8], amount: i64) -> Result {
        let (lowest, highest) = self.bounds(integer, i64::MIN, i64::MAX)?;
        let expiry = self.expiry(cx, key)?;
        let old = cx.db.peek_string(key)?.map_or(Ok(0), Arg::integer)?;
        let new = old.saturating_add(amount).clamp(lowest, highest);
        let (value, added) = if self.saturates || old.checked_add(amount) == Some(new) {
            let overflow = Error::other("applied increment would overflow");
            let added = new.checked_sub(old).ok_or(overflow)?;
            store(
                &mut cx.db,
                key,
                itoa::Buffer::new().format(new),
                expiry,
                "incrby",
            );
            (new, added)
        } else {
            (old, 0)
        };
        cx.reply.array(2);
        cx.reply.integer(value);
        cx.reply.integer(added);
        Ok(())
    }

    fn add_decimal(&self, cx: &mut Context, key: &[u8], amount: &[u8]) -> Result {
        let add = |a: &[u8], b: &[u8]| add_decimals(a, b).ok_or(Error::NotFinite);
        let (lowest, highest) = self.bounds(float, f64::MIN, f64::MAX)?;
        let expiry = self.expiry(cx, key)?;
        let old = cx.db.peek_string(key)?.unwrap_or(b"0");
        if old.float()?.is_infinite() {
            return Err(Error::other("value cannot be Infinity"));
        }
        let (sum, old) = (add(old, amount)?, add(old, b"0")?);
        let crossed_bound = match sum.as_bytes().float()? {
            sum if sum < lowest => self.lower,
            sum if sum > highest => self.upper,
            _ => None,
        };
        let (value, added) = if self.saturates || crossed_bound.is_none() {
            let new = crossed_bound.map_or(Ok(sum), |bound| add(bound, b"0"))?;
            let opposite = (old.strip_prefix('-')).map_or_else(|| format!("-{old}"), String::from);
            let added = add(new.as_bytes(), opposite.as_bytes())?;
            store(&mut cx.db, key, &new, expiry, "incrbyfloat");
            (new, added)
        } else {
            (old, "0".into())
        };
        cx.reply.array(2);
        cx.reply.double_text(&value);
        cx.reply.double_text(&added);
        Ok(())
    }

    fn bounds<T: PartialOrd>(
        &self,
        read: fn(&[u8], &str) -> Result<T>,
        least: T,
        most: T,
    ) -> Result<(T, T)> {
        let lowest = self.lower.map_or(Ok(least), |it| read(it, "LBOUND"))?;
        let highest = self.upper.map_or(Ok(most), |it| read(it, "UBOUND"))?;
        if lowest > highest {
            return Err(Error::other("LBOUND can't be greater than UBOUND"));
        }
        Ok((lowest, highest))
    }

    /// What becomes of the key's TTL. It is `Never` only if there is one to take off.
    fn expiry(&self, cx: &mut Context, key: &[u8]) -> Result<Expiry> {
        if self.spares_ttl && !self.ttl.is_given() {
            return Err(Error::other("ENX flag requires an expiration"));
        }
        let deadline = self.ttl.deadline_of(cx, key)?;
        let has_ttl = cx.db.peek(key).and_then(Entry::deadline).is_some();
        Ok(match deadline {
            Some(deadline) if !(self.spares_ttl && has_ttl) => Expiry::At(deadline),
            None if self.persists && has_ttl => Expiry::Never,
            _ => Expiry::Keep,
        })
    }
}

fn store(db: &mut Db, key: &[u8], number: &str, expiry: Expiry, event: &'static str) {
    db.set_string(key, number.as_bytes(), expiry, Event::string(event));
    if let Expiry::Never = expiry {
        db.record(key, Event::PERSIST);
    }
    db.feed_set(key, number.as_bytes(), expiry);
}

fn integer(arg: &[u8], name: &str) -> Result<i64> {
    (arg.integer()).map_err(|_| Error::other(format!("{name} is not an integer or out of range")))
}

fn float(arg: &[u8], name: &str) -> Result<f64> {
    (arg.float()).map_err(|_| Error::other(format!("{name} is not a valid float")))
}
