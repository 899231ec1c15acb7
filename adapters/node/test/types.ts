// Compiled, never run: both clients fit the declarations, and a loader's type comes through.
import { LeaseCache } from "cachesrv";
import { Redis } from "ioredis";
import { createClient } from "redis";

const find = async (): Promise<{ price: number } | undefined> => ({ price: 1 });

for (const cache of [new LeaseCache(new Redis()), new LeaseCache(createClient())]) {
  const product = await cache.getOrLoad("product:1", 1000, find);
  product satisfies { price: number } | null;
  // @ts-expect-error The row may be missing.
  product.price;
}
