// The calls to DCMTK. The host program may use DCMTK too, so no codec is registered, no global
// setting is changed, and its own log messages still reach it.
#include "io/dicom/libraries.h"

#include <dcmtk/config/osconfig.h>

#include <dcmtk/dcmdata/dcdict.h>
#include <dcmtk/dcmdata/dcistrmf.h>
#include <dcmtk/dcmdata/dcpixseq.h>
#include <dcmtk/dcmdata/dcpxitem.h>
#include <dcmtk/dcmdata/dcrledec.h>
#include <dcmtk/dcmdata/dcspchrs.h>
#include <dcmtk/dcmdata/dctk.h>
#include <dcmtk/dcmjpeg/djcparam.h>
#include <dcmtk/dcmjpeg/djdijg12.h>
#include <dcmtk/dcmjpeg/djdijg16.h>
#include <dcmtk/dcmjpeg/djdijg8.h>
#include <dcmtk/dcmjpls/djcodecd.h>
#include <dcmtk/dcmjpls/djcparam.h>
#include <dcmtk/oflog/appender.h>
#include <dcmtk/oflog/spi/logevent.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <mutex>

namespace {

namespace logging = dcmtk::log4cplus;

// Longer values, such as private headers and icons, stay in the file unless they are asked for.
constexpr Uint32 LONGEST_LOADED_VALUE = 1024;
// DCMTK parses sequences by recursion, so a file could overflow the stack. This allows over 100.
constexpr ptrdiff_t MOST_STACK_BYTES = 64 << 10;
// DCMTK keeps all of a deflated header in memory, and takes zeros for one tag after another.
constexpr offile_off_t MOST_INFLATED_BYTES = 64 << 20;
constexpr int MOST_REPEATED_TAGS = 10000;

thread_local bool is_our_call, saw_corrupt_jpeg;
thread_local int repeated_tags;

class Silencer : public logging::Appender {
  public:
    ~Silencer() override {
        destructorImpl();
    }
    void close() override {}

  protected:
    // The JPEG decoder only warns of damage, and makes up the pixels.
    void append(const logging::spi::InternalLoggingEvent &event) override {
        const char *text = event.getMessage().c_str();
        if (!is_our_call)
            logging::Logger::getRoot().callAppenders(event);
        else if ((strstr(text, "Corrupt JPEG") != nullptr) &&
                 (strstr(text, "extraneous bytes") == nullptr))
            saw_corrupt_jpeg = true;
        else if (strstr(text, "found twice") != nullptr)
            repeated_tags++;
    }
};

DcmTagKey key_of(vh_dicom_tag tag) {
    return {static_cast<Uint16>(tag >> 16), static_cast<Uint16>(tag)};
}

void add_to_dictionary(DcmDataDictionary &dictionary, vh_dicom_tag tag, DcmEVR representation) {
    const DcmTagKey key = key_of(tag);
    if (!key.isPrivate() && (dictionary.findEntry(key, nullptr) == nullptr))
        dictionary.addEntry(new DcmDictEntry(key.getGroup(), key.getElement(), representation, "",
                                             1, DcmVariableVM, "DICOM", OFTrue, nullptr));
}

// DCMTK loads its dictionary from files that may be missing, as they are beside a wheel.
void set_up() {
    logging::Logger logger = logging::Logger::getInstance("dcmtk");
    logger.addAppender(logging::SharedAppenderPtr(new Silencer));
    logger.setAdditivity(false);
    std::unique_ptr<DcmDataDictionary, void (*)(DcmDataDictionary *)> dictionary(
        &dcmDataDict.wrlock(), [](DcmDataDictionary *) { dcmDataDict.wrunlock(); });
#define ADD(name, group, element, representation) \
    add_to_dictionary(*dictionary, VH_TAG_##name, EVR_##representation);
    VH_DICOM_TAGS(ADD)
}

// Runs `work` silently. No exception may reach C.
template <typename Work> bool call(Work work) noexcept {
    static std::once_flag once;
    bool result = false;
    is_our_call = true;
    try {
        std::call_once(once, set_up);
        result = work();
    } catch (const std::exception &) {
        result = false;
    }
    is_our_call = false;
    return result;
}

class FileStream : public DcmInputFileStream {
  public:
    using DcmInputFileStream::DcmInputFileStream;

    OFCondition installCompressionFilter(E_StreamCompression kind) override {
        deflated_from = tell();
        return DcmInputFileStream::installCompressionFilter(kind);
    }

    offile_off_t avail() override {
        is_too_deep |=
            stack_top - static_cast<char *>(__builtin_frame_address(0)) > MOST_STACK_BYTES;
        return is_too_deep || is_too_long() ? 0 : DcmInputFileStream::avail();
    }

    offile_off_t read(void *to, offile_off_t bytes) override {
        has_long_value |= (deflated_from != 0) && tell() + bytes > MOST_INFLATED_BYTES;
        return has_long_value ? 0 : DcmInputFileStream::read(to, bytes);
    }

    // Returns 0 if the file is not deflated.
    int64_t deflated_part() const {
        return deflated_from;
    }

    const char *describe(const OFCondition &status) const {
        if (is_too_deep)
            return "has sequences that are nested too deeply";
        if (is_too_long() || status == EC_MemoryExhausted)
            return "has a header that is far too long";
        return status == EC_StreamNotifyClient || status == EC_InvalidStream ||
                       status == EC_EndOfStream
                   ? "is cut short"
                   : "has a header that cannot be parsed";
    }

  private:
    bool is_too_long() const {
        return has_long_value || repeated_tags > MOST_REPEATED_TAGS;
    }

    int64_t deflated_from = 0;
    bool is_too_deep = false, has_long_value = false;
    char *stack_top = static_cast<char *>(__builtin_frame_address(0));
};

DcmItem *unwrap(vh_dicom_item *item) {
    return reinterpret_cast<DcmItem *>(item);
}

vh_dicom_item *wrap(DcmItem *item) {
    return reinterpret_cast<vh_dicom_item *>(item);
}

// DCMTK's own search allocates, and does not stop at the first greater tag.
DcmElement *find(vh_dicom_item *item, vh_dicom_tag tag) {
    const DcmTagKey key = key_of(tag);
    DcmObject *element = nullptr;
    while ((item != nullptr) && ((element = unwrap(item)->nextInContainer(element)) != nullptr) &&
           element->getTag() < key) {
    }
    return (element != nullptr) && element->getTag() == key ? static_cast<DcmElement *>(element)
                                                            : nullptr;
}

bool has_raw_bytes(const DcmElement *element) {
    return element->ident() == EVR_UN || element->ident() == EVR_UNKNOWN ||
           element->ident() == EVR_OB;
}

void copy_text(const char *from, size_t length, char *text, size_t size) {
    length = std::min(length, size - 1);
    std::copy_n(from, length, text);
    text[length] = '\0';
}

size_t sample_bytes(const vh_dicom_stream *stream) {
    return static_cast<size_t>(stream->rows) * stream->columns * stream->channels *
           (stream->precision > 8 ? 2 : 1);
}

} // namespace

bool vh_dicom_is_supported() {
    return true;
}

bool vh_dicom_parse(const char *path, vh_dicom_header *header) {
    *header = {};
    return call([&] {
        auto *file = new DcmFileFormat;
        header->owner = file;
        FileStream stream(path);
        repeated_tags = 0;
        file->transferInit();
        const OFCondition status = file->readUntilTag(stream, EXS_Unknown, EGL_noChange,
                                                      LONGEST_LOADED_VALUE, DCM_FloatPixelData);
        file->transferEnd();
        header->meta = wrap(file->getMetaInfo());
        header->data = wrap(file->getDataset());
        if (status.bad()) {
            header->problem = stream.describe(status);
            return status != EC_MemoryExhausted || (stream.deflated_part() != 0);
        }
        // Without these, the file would be read with no rescale and no positions.
        for (vh_dicom_tag tag :
             {VH_TAG_MODALITY_LUT, VH_TAG_SHARED_GROUPS, VH_TAG_PER_FRAME_GROUPS})
            if (DcmElement *found = find(header->data, tag);
                (found != nullptr) && found->isLeaf() && found->getLengthField() > 0)
                header->problem = "has sequences that have lost their type (UN)";
        const DcmXfer syntax(file->getDataset()->getOriginalXfer());
        header->is_big_endian = syntax.getByteOrder() == EBO_BigEndian;
        header->has_explicit_vr = syntax.isExplicitVR();
        header->deflated_from = stream.deflated_part();
        stream.putback(); // to the start of the last tag
        header->end = stream.tell();
        stream.read(header->next, sizeof header->next);
        return true;
    });
}

void vh_dicom_header_free(vh_dicom_header *header) {
    delete static_cast<DcmFileFormat *>(header->owner);
}

void vh_dicom_text(vh_dicom_item *item, vh_dicom_tag tag, char *text, size_t size) {
    text[0] = '\0';
    DcmElement *element = find(item, tag);
    if ((element == nullptr) || !element->isLeaf() ||
        element->getLengthField() > LONGEST_LOADED_VALUE)
        return;
    call([&] {
        Uint8 *bytes = nullptr;
        OFString values;
        if (has_raw_bytes(element) && element->getUint8Array(bytes).good() && (bytes != nullptr))
            copy_text(reinterpret_cast<char *>(bytes), element->getLength(), text, size);
        else if (element->getOFStringArray(values, OFFalse).good())
            copy_text(values.c_str(), values.length(), text, size);
        return true;
    });
}

void vh_dicom_to_utf8(vh_dicom_item *data, char *text, size_t size) {
    const bool converted = call([&] {
        DcmSpecificCharacterSet converter;
        OFString result;
        if (converter.selectCharacterSet(*unwrap(data)).bad() ||
            converter.convertString(text, result).bad() || result.length() >= size)
            return false;
        copy_text(result.c_str(), result.length(), text, size);
        return true;
    });
    if (!converted)
        text[0] = '\0';
}

const uint16_t *vh_dicom_words(vh_dicom_item *item, vh_dicom_tag tag, size_t *count) {
    DcmElement *element = find(item, tag);
    Uint16 *words = nullptr;
    if ((element != nullptr) && call([&] { return element->getUint16Array(words).good(); }) &&
        (words != nullptr))
        *count = element->getLength() / sizeof *words;
    return words;
}

vh_dicom_item *vh_dicom_next_item(vh_dicom_item *item, vh_dicom_tag tag, vh_dicom_item *previous) {
    DcmElement *sequence = find(item, tag);
    if ((sequence == nullptr) || sequence->ident() != EVR_SQ)
        return nullptr;
    return wrap(static_cast<DcmItem *>(sequence->nextInContainer(unwrap(previous))));
}

bool vh_dicom_is_image_class(const char *uid) {
    return dcmIsImageStorageSOPClassUID(uid);
}

bool vh_dicom_decode_jpeg(const vh_dicom_stream *stream, bool is_ycbcr, void *samples) {
    return call([&] {
        const DJCodecParameter settings(ECC_lossyYCbCr, EDC_photometricInterpretation, EUC_never,
                                        EPC_colorByPixel);
        std::unique_ptr<DJDecoder> decoder;
        if (stream->precision > 12)
            decoder = std::make_unique<DJDecompressIJG16Bit>(settings, is_ycbcr);
        else if (stream->precision > 8)
            decoder = std::make_unique<DJDecompressIJG12Bit>(settings, is_ycbcr);
        else
            decoder = std::make_unique<DJDecompressIJG8Bit>(settings, is_ycbcr);
        saw_corrupt_jpeg = false;
        return decoder->init().good() &&
               decoder
                   ->decode(stream->bytes, stream->size, static_cast<Uint8 *>(samples),
                            sample_bytes(stream), OFFalse)
                   .good() &&
               !saw_corrupt_jpeg;
    });
}

// This decoder takes only a data set, so the frame gets one of its own.
bool vh_dicom_decode_jpeg_ls(const vh_dicom_stream *stream, void *samples) {
    return call([&] {
        DcmItem data;
        data.putAndInsertUint16(DCM_Rows, stream->rows);
        data.putAndInsertUint16(DCM_Columns, stream->columns);
        data.putAndInsertUint16(DCM_SamplesPerPixel, stream->channels);
        data.putAndInsertUint16(DCM_BitsAllocated, stream->precision > 8 ? 16 : 8);
        data.putAndInsertUint16(DCM_BitsStored, stream->precision);
        data.putAndInsertUint16(DCM_HighBit, stream->precision - 1);
        data.putAndInsertString(DCM_PhotometricInterpretation,
                                stream->channels > 1 ? "RGB" : "MONOCHROME2");
        DcmPixelSequence fragments(DcmTag(DCM_PixelData, EVR_OB));
        fragments.insert(new DcmPixelItem(DcmTag(DCM_Item, EVR_OB))); // the offset table
        auto *fragment = new DcmPixelItem(DcmTag(DCM_Item, EVR_OB));
        fragments.insert(fragment);
        const DJLSCodecParameter settings(EJLSUC_never, EJLSPC_colorByPixel);
        Uint32 first_fragment = 1;
        OFString colour_model;
        return fragment->putUint8Array(stream->bytes, stream->size).good() &&
               DJLSNearLosslessDecoder()
                   .decodeFrame(nullptr, &fragments, &settings, &data, 0, first_fragment, samples,
                                sample_bytes(stream), colour_model)
                   .good();
    });
}

// A segment may end in padding, so only its decoded length tells whether it is whole.
bool vh_dicom_decode_rle(const vh_dicom_stream *segment, int step, uint8_t *bytes) {
    return call([&] {
        const size_t count = static_cast<size_t>(segment->rows) * segment->columns;
        DcmRLEDecoder decoder(count + 1);
        decoder.decompress(segment->bytes, segment->size);
        if (decoder.fail() || decoder.size() < count)
            return false;
        const auto *decoded = static_cast<const uint8_t *>(decoder.getOutputBuffer());
        for (size_t at = 0; at < count; at++)
            bytes[at * step] = decoded[at];
        return true;
    });
}
