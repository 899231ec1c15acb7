export { LeaseCache } from "./lease-cache.js";
