#!/usr/bin/env bash
# build.sh TARGET NAME
#
# Makes build/libraries/TARGET/libNAME.a and puts its headers in include/ beside it. Compiles just
# the files that clrlens calls into, which takes less time than the libraries' own configure steps.
set -euo pipefail
cd "$(dirname "$0")/../.."

target=$1
name=$2
root=$PWD
out=$root/build/libraries/$target
objects=$out/$name.objects

case $target in
win-x64) cc=x86_64-w64-mingw32-gcc ar=x86_64-w64-mingw32-ar ;;
win-x86) cc=i686-w64-mingw32-gcc ar=i686-w64-mingw32-ar ;;
linux-x64) cc=x86_64-linux-gnu-gcc ar=x86_64-linux-gnu-ar ;;
linux-arm64) cc=aarch64-linux-gnu-gcc ar=aarch64-linux-gnu-ar ;;
linux-musl-x64) cc=musl-gcc ar=x86_64-linux-gnu-ar ;;
*) echo "there is no target '$target'; $0 lists them" >&2 && exit 2 ;;
esac

common=(-O2 -w -DNDEBUG -fPIC -ffunction-sections -pipe)
[[ $target == linux-* ]] && common+=(-fdata-sections -fstack-protector-strong -D_GNU_SOURCE)

enter() {
    "$root/scripts/libraries/fetch.sh" "$1"
    package=$1
    cd "$root/build/sources/$1/${2-}"
}

# compile FLAG... -- FILE...
compile() {
    local flags=() file
    while [[ $1 != -- ]]; do
        flags+=("$1")
        shift
    done
    for file in "${@:2}"; do
        "$cc" "${common[@]}" "${flags[@]}" -c "$file" -o "$objects/$package-${file//\//-}.o"
    done
}

# publish FOLDER HEADER...
publish() {
    install -D -m 644 -t "$out/include/$1" "${@:2}"
}

build_zstd() {
    enter libzstd lib
    local flags=(-DZSTD_DISABLE_ASM -DDYNAMIC_BMI2=0 -DZSTD_TRACE=0
        -DZSTD_FORCE_DECOMPRESS_SEQUENCES_SHORT -DHUF_FORCE_DECOMPRESS_X1)
    compile "${flags[@]}" -- common/{entropy_common,error_private,fse_decompress}.c \
        common/{xxhash,zstd_common}.c compress/{fse_compress,hist,huf_compress,zstd_fast}.c \
        compress/zstd_compress{,_literals,_sequences}.c decompress/*.c
    # Recordings use level 1. The other levels must link, but optimising them would take minutes.
    compile "${flags[@]}" -O0 -DZSTD_NO_INLINE -- \
        compress/zstd_{compress_superblock,double_fast,lazy,ldm,opt}.c
    publish . zstd.h zstd_errors.h
}

build_z() {
    enter zlib
    compile -- {adler32,compress,crc32,deflate,inffast,inflate,inftrees,trees,zutil}.c
    publish . zlib.h zconf.h
}

build_iberty() {
    enter libiberty
    compile -Iinclude -DHAVE_{STDLIB,STRING,LIMITS}_H -- libiberty/cp-demangle.c
    publish libiberty include/{ansidecl,demangle,libiberty}.h
}

build_jansson() {
    enter jansson src
    sed 's/@json_inline@/inline/; s/@json_have_[a-z_]*@/1/' jansson_config.h.in \
        >"$objects/jansson_config.h"
    touch "$objects/jansson_private_config.h"
    compile -I. "-I$objects" -DHAVE_{STDINT,UNISTD,FCNTL,SCHED,SYS_TYPES,SYS_TIME}_H \
        -DHAVE_{ATOMIC_BUILTINS,GETTIMEOFDAY,GETPID,OPEN,CLOSE,READ} -DUSE_URANDOM -- *.c
    publish . jansson.h "$objects/jansson_config.h"
}

build_utf8proc() {
    enter utf8proc
    compile -DUTF8PROC_STATIC -- utf8proc.c
    publish . utf8proc.h
}

build_protobuf-c() {
    enter protobuf-c protobuf-c
    compile -- protobuf-c.c
    publish protobuf-c protobuf-c.h
}

build_md() {
    enter libmd
    touch "$objects/config.h"
    compile -Iinclude "-I$objects" -DSHA256_ONLY -- src/sha{1,2}.c
    publish . include/sha{1,2}.h
}

# The archive holds its TLS too: Windows' own Schannel, or Mbed TLS.
build_curl() {
    local flags=(-O1 -DBUILDING_LIBCURL -DCURL_STATICLIB -DHTTP_ONLY -I../include -I.
        -DCURL_DISABLE_{ALTSVC,COOKIES,CRYPTO_AUTH,DOH,GETOPTIONS,HSTS,NETRC,NTLM,PROGRESS_METER})
    local files=(vtls/{vtls,hostcheck}.c vauth/vauth.c vquic/vquic.c
        {asyn-thread,base64,bufref,cf-http,cf-socket,cfilters,conncache,connect}.c
        {content_encoding,dynbuf,easy,escape,formdata,getenv,getinfo,hash,headers,hostasyn}.c
        {hostip,hostip4,hostip6,http,http_chunks,http_proxy,idn,if2ip,inet_ntop,inet_pton}.c
        {llist,mime,mprintf,multi,nonblock,noproxy,parsedate,progress,rand,select,sendf,setopt}.c
        {share,slist,socks,speedcheck,splay,strcase,strdup,strerror,strtoofft,timediff,timeval}.c
        {transfer,url,urlapi,version,warnless,ws}.c curl_{addrinfo,log,memrchr,threads}.c)
    if [[ $target == win-* ]]; then
        flags+=(-DUSE_SCHANNEL -DUSE_WINDOWS_SSPI -DENABLE_IPV6)
        files+=(vtls/{schannel,schannel_verify,x509asn1}.c curl_{multibyte,sspi}.c
            {socketpair,socks_sspi,system_win32,version_win32}.c)
    else
        local tls=("-I$root/scripts/libraries" "-I$root/build/sources/mbedtls/include"
            '-DMBEDTLS_CONFIG_FILE="mbedtls_config.h"')
        enter mbedtls library
        compile -O1 "${tls[@]}" -- {aes,asn1parse,asn1write,base64,bignum,cipher,cipher_wrap}.c \
            {constant_time,ctr_drbg,ecdh,ecdsa,ecp,ecp_curves,entropy,entropy_poll,error,gcm}.c \
            {md,oid,pem,pk,pk_wrap,pkparse,pkwrite,platform_util,rsa,rsa_internal}.c \
            {sha1,sha256,sha512,version,x509,x509_crt}.c ssl_{ciphersuites,cli,msg,tls}.c
        flags+=("${tls[@]}" -DHAVE_CONFIG_H)
        files+=(vtls/mbedtls{,_threadlock}.c)
    fi
    enter curl lib
    # Every file begins with this header, and parsing it is most of the work.
    "$cc" "${common[@]}" "${flags[@]}" -c -x c-header curl_setup.h -o "$objects/curl_setup.h.gch"
    cp curl_setup.h "$objects"
    compile "${flags[@]}" -include "$objects/curl_setup.h" -- "${files[@]}"
    publish curl ../include/curl/*.h
}

if ! declare -F "build_$name" >/dev/null; then
    echo "there is no library '$name'; $0 lists them" >&2
    exit 2
fi

echo "library $target $name"
mkdir -p "$out"
exec 8>"$out/.$name.lock"
flock 8
rm -rf "$objects"
mkdir "$objects"
"build_$name"
"$ar" rcs "$objects/archive.a" "$objects"/*.o
mv "$objects/archive.a" "$out/lib$name.a"
rm -rf "$objects"
