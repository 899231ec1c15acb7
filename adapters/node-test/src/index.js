export { cachesrv } from "./server.js";
