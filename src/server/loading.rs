//! Filling a server at its start, from the append-only log or the snapshot.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Weak, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use tokio::runtime::Handle;
use tracing::{info, warn};

use super::{StartError, WORKER_STACK};
use crate::clients::Endpoints;
use crate::config::Config;
use crate::dispatch::{Instance, Replayer, Source};
use crate::engine::{Db, Exclusive, WorkerGuard};
use crate::persistence::{self, LoadError, Manifest, open_for_append};

/// Connections wait this long for the data. After that they are answered LOADING.
const GRACE: Duration = Duration::from_secs(1);
const BUFFER: usize = 64 * 1024;

/// Calls `open` when the load is over or has taken long, and returns when it is over.
pub fn load(
    instance: &Arc<Instance>,
    runtime: &Handle,
    interrupt: &AtomicBool,
    open: impl FnOnce(),
) -> Result<(), StartError> {
    let must_stop = || interrupt.load(Relaxed) || instance.scripts.watchdog.is_stopping();
    let was_following = instance.engine.is_following();
    instance.loading.set(true);
    instance.engine.set_following(true);
    let (running, ended) = mpsc::channel::<()>();
    let load = || {
        let _running = running;
        runtime.block_on(
            Loader {
                instance,
                must_stop: &must_stop,
            }
            .load(),
        )
    };
    let mut open = Some(open);
    // The caller's thread may belong to another runtime, and libraries need a worker's stack.
    let outcome = thread::scope(|scope| {
        let loader = thread::Builder::new().stack_size(WORKER_STACK);
        let loader = loader.spawn_scoped(scope, load)?;
        if ended.recv_timeout(GRACE) == Err(mpsc::RecvTimeoutError::Timeout) {
            open.take().into_iter().for_each(|open| open());
        }
        (loader.join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    });
    if outcome.is_err() && must_stop() {
        return Err(StartError::Interrupted);
    }
    outcome?;
    instance.snapshots.status().has_file = true;
    instance.engine.set_following(was_following);
    instance.loading.set(false);
    open.into_iter().for_each(|open| open());
    Ok(())
}

pub(super) struct Loader<'a> {
    pub instance: &'a Arc<Instance>,
    pub must_stop: &'a dyn Fn() -> bool,
}

fn failed(path: &Path, cause: impl ToString) -> StartError {
    StartError::Snapshot(path.into(), cause.to_string())
}

impl Loader<'_> {
    async fn load(&self) -> Result<(), StartError> {
        let (instance, config) = (self.instance, self.instance.engine.config());
        let (started, single) = (Instant::now(), config.single_log_path());
        let manifest = config
            .log
            .is_on
            .then(|| Manifest::read(&config))
            .transpose();
        let manifest = manifest.map_err(|cause| failed(&Manifest::path(&config), cause))?;
        let source = match manifest {
            Some(Some(manifest)) => Some(self.load_folder(&config, &manifest).await?),
            Some(None) if single.exists() => {
                self.load_files(&config, std::slice::from_ref(&single))
                    .await?;
                Some(single.clone())
            }
            Some(None)
                if let Some(inferred) = Manifest::infer(&config)
                    .map_err(|cause| failed(&Manifest::path(&config), cause))? =>
            {
                let folder = config.log_folder();
                warn!(
                    "{} has no manifest, so its last base and increment are loaded",
                    folder.display()
                );
                let paths = Vec::from_iter(inferred.files().map(|name| folder.join(name)));
                self.load_files(&config, &paths).await?;
                Some(folder)
            }
            _ => self.load_snapshot(&config)?,
        };
        let finish = |db: &mut Db, exclusive: Exclusive| {
            db.reset_statistics(exclusive);
            instance.snapshots.status().saved_writes = db.writes(exclusive);
            persistence::warn_if_over_limit(db);
            (0..config.databases)
                .map(|it| db.key_count(it))
                .sum::<usize>()
        };
        if let Some(path) = &source {
            let (keys, took) = (instance.engine.exclusively(finish).await, started.elapsed());
            info!("Loaded {keys} keys from {} in {took:.1?}", path.display());
        }
        persistence::remove_abandoned_drafts(&config.dir);

        if config.log.is_on && !instance.log.is_complete() {
            let unwritable = |cause| StartError::Log(config.log_folder(), cause);
            super::log::rewrite_now(instance)
                .await
                .map_err(unwritable)?;
            if source.as_ref() == Some(&single) {
                // Or it would come back to life if the folder were ever deleted.
                fs::rename(&single, single.with_added_extension("old")).map_err(unwritable)?;
            }
        }
        Ok(())
    }

    /// Returns its path, if there is one.
    fn load_snapshot(&self, config: &Config) -> Result<Option<PathBuf>, StartError> {
        let path = config.snapshot_path();
        let (len, file) = match File::open(&path).and_then(|it| Ok((it.metadata()?.len(), it))) {
            Err(error) if error.kind() == io::ErrorKind::NotFound && config.dir.is_dir() => {
                return Ok(None);
            }
            outcome => outcome.map_err(|cause| failed(&path, cause))?,
        };
        self.instance.loading.expect(len);
        let input = self.instance.loading.watch(file, self.must_stop);
        let mut input = BufReader::with_capacity(BUFFER, input);
        (self.load_keys(&mut input, len, false))
            .and_then(|()| Ok(crate::rdb::ensure_end(input)?))
            .map_err(|cause| failed(&path, cause))?;
        Ok(Some(path))
    }

    /// Loads the log and goes on with it. Returns its folder.
    async fn load_folder(
        &self,
        config: &Config,
        manifest: &Manifest,
    ) -> Result<PathBuf, StartError> {
        let (folder, instance) = (config.log_folder(), self.instance);
        let paths = Vec::from_iter(manifest.files().map(|name| folder.join(name)));
        // Before the load, so that the tail that another server is writing is not cut off.
        let last = paths
            .last()
            .filter(|it| !manifest.increments.is_empty() && it.exists());
        let last =
            last.map(|path| open_for_append(path).map_err(|it| StartError::Log(path.clone(), it)));
        let last = last.transpose()?;
        let size = self.load_files(config, &paths).await?;
        if let Some(file) = last {
            let cursor = instance
                .engine
                .exclusively(|db, it| db.follow_feed(it))
                .await;
            instance.log.resume(file, folder.clone(), size, cursor);
        }
        Ok(folder)
    }

    /// Returns their size.
    async fn load_files(&self, config: &Config, paths: &[PathBuf]) -> Result<u64, StartError> {
        let len = |path: &PathBuf| {
            fs::metadata(path)
                .map(|it| it.len())
                .map_err(|it| failed(path, it))
        };
        let lens: Vec<_> = paths.iter().map(len).collect::<Result<_, _>>()?;
        self.instance.loading.expect(lens.iter().sum());
        let mut size = 0;
        for (index, (path, &len)) in paths.iter().zip(&lens).enumerate() {
            let file = File::open(path).map_err(|cause| failed(path, cause))?;
            let whole = self
                .replay(file, len)
                .await
                .map_err(|cause| failed(path, cause))?;
            size += whole;
            if whole == len {
                continue;
            }
            let cut =
                format!("it ends in the middle of the command or transaction at byte {whole}");
            if lens[index + 1..].iter().any(|len| *len > 0) {
                return Err(failed(
                    path,
                    format!("{cut}, and is not the log's last file"),
                ));
            } else if !config.log.loads_truncated {
                return Err(failed(
                    path,
                    format!("{cut}. 'aof-load-truncated yes' would drop that"),
                ));
            }
            cut_tail(path, whole).map_err(|cause| StartError::Log(path.clone(), cause))?;
            warn!(
                "Dropped the last {} bytes of {}, as {cut}",
                len - whole,
                path.display()
            );
        }
        Ok(size)
    }

    /// Replays one file: a snapshot, commands, or the one and then the other. Returns how many of
    /// its bytes are whole commands and transactions.
    pub(super) async fn replay(&self, file: impl Read, len: u64) -> Result<u64, String> {
        let instance = self.instance;
        let input = instance.loading.watch(file, self.must_stop).take(len);
        let mut input = BufReader::with_capacity(BUFFER, input);
        let position = |input: &BufReader<io::Take<_>>| {
            len - input.get_ref().limit() - input.buffer().len() as u64
        };
        let start = input.fill_buf().map_err(|it| it.to_string())?;
        if start.starts_with(b"REDIS") || start.starts_with(b"VALKEY") {
            let outcome = self.load_keys(&mut input, len, true);
            outcome.map_err(|cause| format!("{cause}, before byte {}", position(&input)))?;
        }

        let (start, clients) = (position(&input), &instance.engine.clients);
        let client = clients.register(Endpoints::default(), Weak::<Instance>::new(), 0);
        clients.remove(client.id);
        let mut replayer = Replayer::new(instance.clone(), client, Source::Log);
        let mut guard = WorkerGuard::detached(instance.engine.config());
        while let bytes @ [_, ..] = input.fill_buf().map_err(|it| it.to_string())? {
            replayer.buffer().extend_from_slice(bytes);
            let len = bytes.len();
            input.consume(len);
            let outcome = replayer.run().await;
            outcome.map_err(|it| format!("at byte {}: {it}", start + it.position))?;
            Db::new(&instance.engine, &mut guard).compress_loaded();
        }
        Ok(start + replayer.applied())
    }

    /// A log's base keeps its expired keys, since a later command may have renewed them.
    fn load_keys(
        &self,
        input: &mut impl BufRead,
        len: u64,
        is_base: bool,
    ) -> Result<(), LoadError> {
        let engine = &self.instance.engine;
        // The workers stay free to answer LOADING.
        let mut guard = WorkerGuard::detached(engine.config());
        let mut db = Db::new(engine, &mut guard);
        if is_base {
            db.begin_replay();
        }
        let libraries = persistence::load_keys(&self.instance.snapshots, &mut db, input, len)?;
        self.instance.load_libraries(&libraries)
    }
}

/// The tail is kept beside the file: a damaged length can make whole commands look like one.
fn cut_tail(path: &Path, len: u64) -> io::Result<()> {
    let mut file = File::options().read(true).write(true).open(path)?;
    file.seek(SeekFrom::Start(len))?;
    // A full disk is a likely cause of the cut, and must not keep the server from starting.
    _ = File::create(path.with_added_extension("cut"))
        .and_then(|mut it| io::copy(&mut file, &mut it));
    file.set_len(len)?;
    file.sync_all()
}
