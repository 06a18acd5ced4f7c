/** Each paired copy gets a digest of its files here. It is code, because Chrome may run a cached worker. */
export const BUILD = "unpaired";
