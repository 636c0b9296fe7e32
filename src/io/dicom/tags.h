/* The attributes that are read, with the value representation that implicit files leave out. */
#ifndef VH_IO_DICOM_TAGS_H
#define VH_IO_DICOM_TAGS_H

/* X(name, group, element, value representation) */
#define VH_DICOM_TAGS(X)                          \
    X(MEDIA_SOP_CLASS, 0x0002, 0x0002, UI)        \
    X(TRANSFER_SYNTAX, 0x0002, 0x0010, UI)        \
    X(CHARACTER_SET, 0x0008, 0x0005, CS)          \
    X(IMAGE_TYPE, 0x0008, 0x0008, CS)             \
    X(SOP_CLASS, 0x0008, 0x0016, UI)              \
    X(SOP_INSTANCE, 0x0008, 0x0018, UI)           \
    X(ACQUISITION_TIME, 0x0008, 0x0032, TM)       \
    X(ACCESSION_NUMBER, 0x0008, 0x0050, SH)       \
    X(MODALITY, 0x0008, 0x0060, CS)               \
    X(REFERRING_PHYSICIAN, 0x0008, 0x0090, PN)    \
    X(SERIES_DESCRIPTION, 0x0008, 0x103e, LO)     \
    X(PHYSICIAN_OF_RECORD, 0x0008, 0x1048, PN)    \
    X(PERFORMING_PHYSICIAN, 0x0008, 0x1050, PN)   \
    X(READING_PHYSICIAN, 0x0008, 0x1060, PN)      \
    X(OPERATOR, 0x0008, 0x1070, PN)               \
    X(FRAME_TYPE, 0x0008, 0x9007, CS)             \
    X(COMPLEX_COMPONENT, 0x0008, 0x9208, CS)      \
    X(PATIENT_NAME, 0x0010, 0x0010, PN)           \
    X(PATIENT_ID, 0x0010, 0x0020, LO)             \
    X(BIRTH_DATE, 0x0010, 0x0030, DA)             \
    X(OTHER_PATIENT_IDS, 0x0010, 0x1000, LO)      \
    X(OTHER_PATIENT_NAMES, 0x0010, 0x1001, PN)    \
    X(BIRTH_NAME, 0x0010, 0x1005, PN)             \
    X(MOTHERS_BIRTH_NAME, 0x0010, 0x1060, PN)     \
    X(SLICE_THICKNESS, 0x0018, 0x0050, DS)        \
    X(ECHO_TIME, 0x0018, 0x0081, DS)              \
    X(ECHO_NUMBER, 0x0018, 0x0086, IS)            \
    X(SLICE_SPACING, 0x0018, 0x0088, DS)          \
    X(TRIGGER_TIME, 0x0018, 0x1060, DS)           \
    X(EFFECTIVE_ECHO_TIME, 0x0018, 0x9082, FD)    \
    X(ECHO_GROUP, 0x0018, 0x9114, SQ)             \
    X(MR_FRAME_TYPE_GROUP, 0x0018, 0x9226, SQ)    \
    X(CT_FRAME_TYPE_GROUP, 0x0018, 0x9329, SQ)    \
    X(STUDY_INSTANCE, 0x0020, 0x000d, UI)         \
    X(SERIES_INSTANCE, 0x0020, 0x000e, UI)        \
    X(SERIES_NUMBER, 0x0020, 0x0011, IS)          \
    X(ACQUISITION_NUMBER, 0x0020, 0x0012, IS)     \
    X(INSTANCE_NUMBER, 0x0020, 0x0013, IS)        \
    X(POSITION, 0x0020, 0x0032, DS)               \
    X(ORIENTATION, 0x0020, 0x0037, DS)            \
    X(TEMPORAL_POSITION, 0x0020, 0x0100, IS)      \
    X(FRAME_CONTENT_GROUP, 0x0020, 0x9111, SQ)    \
    X(POSITION_GROUP, 0x0020, 0x9113, SQ)         \
    X(ORIENTATION_GROUP, 0x0020, 0x9116, SQ)      \
    X(TEMPORAL_INDEX, 0x0020, 0x9128, UL)         \
    X(CONCATENATION_OFFSET, 0x0020, 0x9228, UL)   \
    X(SAMPLES_PER_PIXEL, 0x0028, 0x0002, US)      \
    X(PHOTOMETRIC, 0x0028, 0x0004, CS)            \
    X(PLANAR_CONFIGURATION, 0x0028, 0x0006, US)   \
    X(NUMBER_OF_FRAMES, 0x0028, 0x0008, IS)       \
    X(ROWS, 0x0028, 0x0010, US)                   \
    X(COLUMNS, 0x0028, 0x0011, US)                \
    X(PIXEL_SPACING, 0x0028, 0x0030, DS)          \
    X(BITS_ALLOCATED, 0x0028, 0x0100, US)         \
    X(BITS_STORED, 0x0028, 0x0101, US)            \
    X(HIGH_BIT, 0x0028, 0x0102, US)               \
    X(PIXEL_REPRESENTATION, 0x0028, 0x0103, US)   \
    X(PADDING_VALUE, 0x0028, 0x0120, xs)          \
    X(RESCALE_INTERCEPT, 0x0028, 0x1052, DS)      \
    X(RESCALE_SLOPE, 0x0028, 0x1053, DS)          \
    X(MODALITY_LUT, 0x0028, 0x3000, SQ)           \
    X(LUT_DESCRIPTOR, 0x0028, 0x3002, xs)         \
    X(LUT_DATA, 0x0028, 0x3006, lt)               \
    X(PIXEL_MEASURES_GROUP, 0x0028, 0x9110, SQ)   \
    X(RESCALE_GROUP, 0x0028, 0x9145, SQ)          \
    X(REQUESTING_PHYSICIAN, 0x0032, 0x1032, PN)   \
    X(GE_PARAMETERS_CREATOR, 0x0043, 0x0010, LO)  \
    X(GE_COMPLEX_COMPONENT, 0x0043, 0x102f, UN)   \
    X(UIH_PARAMETERS_CREATOR, 0x0065, 0x0010, LO) \
    X(UIH_SLICES_IN_GRID, 0x0065, 0x1050, DS)     \
    X(SHARED_GROUPS, 0x5200, 0x9229, SQ)          \
    X(PER_FRAME_GROUPS, 0x5200, 0x9230, SQ)

#define VH_DICOM_TAG_ENTRY(name, group, element, representation) \
    VH_TAG_##name = (group) << 16 | (element),
typedef enum vh_dicom_tag { VH_DICOM_TAGS(VH_DICOM_TAG_ENTRY) } vh_dicom_tag;

#endif
