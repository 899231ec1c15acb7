/** Stampede-proof caching for Spring, on cachesrv's leases. On Redis it is plain cache-aside. */
@NullMarked
package cachesrv.spring;

import org.jspecify.annotations.NullMarked;
