// Compiled, never run: both clients fit the declarations, and a loader's type comes through.
import { LeaseCache } from "cachesrv";
import { Cluster, Redis } from "ioredis";
import { createClient, createCluster } from "redis";

const find = async (): Promise<{ price: number } | undefined> => ({ price: 1 });

for (const client of [new Redis(), new Cluster([]), createClient(), createCluster({ rootNodes: [] })]) {
  const product = await new LeaseCache(client).getOrLoad("product:1", 1000, find);
  product satisfies { price: number } | null;
  // @ts-expect-error The row may be missing.
  product.price;
}
