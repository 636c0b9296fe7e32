#ifndef VH_IO_GZIP_WRAPPER_H
#define VH_IO_GZIP_WRAPPER_H

/* The header and checksum around deflated data. */
typedef enum vh_wrapper { VH_WRAP_GZIP, VH_WRAP_ZLIB } vh_wrapper;

#endif
