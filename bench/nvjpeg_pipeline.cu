/* The peer for folders: sharpens JPEG files with nvJPEG and NPP, at quality 90 and 4:2:0.
 *
 *     nvjpeg_pipeline THREADS WAIT OUT_FOLDER PHOTO...
 *
 * Each thread has its own stream, decoder state and pinned buffers. The decoder is the one that
 * does its Huffman codes on the GPU. WAIT is how threads wait for it: spin, yield or sleep. */
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <fcntl.h>
#include <filesystem>
#include <npp.h>
#include <nvjpeg.h>
#include <string>
#include <thread>
#include <unistd.h>
#include <vector>

namespace
{

namespace fs = std::filesystem;

void require(bool holds, const char *what)
{
    if (holds)
        return;
    std::fprintf(stderr, "nvjpeg_pipeline: %s failed\n", what);
    std::_Exit(2);
}

#define CHECK(call) require((call) == 0, #call)

/* Grows on demand, with room to spare, since allocating stalls every stream. */
struct Buffer {
    bool pinned;
    unsigned char *bytes = nullptr;
    size_t size = 0;

    unsigned char *hold(size_t wanted)
    {
        if (wanted <= size)
            return bytes;
        if (bytes)
            CHECK(pinned ? cudaFreeHost(bytes) : cudaFree(bytes));
        size = 2 * wanted;
        CHECK(pinned ? cudaMallocHost(&bytes, size) : cudaMalloc(&bytes, size));
        return bytes;
    }
};

class Pipeline
{
  public:
    Pipeline(nvjpegHandle_t library, NppStreamContext device) : library(library), npp(device)
    {
        CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
        npp.hStream = stream;
        npp.nStreamFlags = cudaStreamNonBlocking;

        nvjpegBufferPinned_t pinned;
        nvjpegBufferDevice_t on_device;
        CHECK(nvjpegDecoderCreate(library, NVJPEG_BACKEND_GPU_HYBRID, &decoder));
        CHECK(nvjpegDecoderStateCreate(library, decoder, &decoding));
        CHECK(nvjpegBufferPinnedCreate(library, nullptr, &pinned));
        CHECK(nvjpegBufferDeviceCreate(library, nullptr, &on_device));
        CHECK(nvjpegStateAttachPinnedBuffer(decoding, pinned));
        CHECK(nvjpegStateAttachDeviceBuffer(decoding, on_device));
        CHECK(nvjpegJpegStreamCreate(library, &parsed));
        CHECK(nvjpegDecodeParamsCreate(library, &decode_settings));
        CHECK(nvjpegDecodeParamsSetOutputFormat(decode_settings, NVJPEG_OUTPUT_RGBI));

        CHECK(nvjpegEncoderStateCreate(library, &encoding, stream));
        CHECK(nvjpegEncoderParamsCreate(library, &encode_settings, stream));
        CHECK(nvjpegEncoderParamsSetQuality(encode_settings, 90, stream));
        CHECK(nvjpegEncoderParamsSetSamplingFactors(encode_settings, NVJPEG_CSS_420, stream));
        CHECK(nvjpegEncoderParamsSetOptimizedHuffman(encode_settings, 0, stream));

        const float sharpen[9] = {0, -1, 0, -1, 5, -1, 0, -1, 0};
        CHECK(cudaMalloc(&weights, sizeof sharpen));
        CHECK(cudaMemcpy(weights, sharpen, sizeof sharpen, cudaMemcpyHostToDevice));
    }

    void convert(const fs::path &from, const fs::path &to)
    {
        const size_t size = fs::file_size(from);
        const int input = open(from.c_str(), O_RDONLY);
        require(input >= 0 && read(input, file.hold(size), size) == (ssize_t)size, "reading");
        close(input);

        unsigned width = 0, height = 0;
        CHECK(nvjpegJpegStreamParse(library, file.bytes, size, 0, 0, parsed));
        CHECK(nvjpegJpegStreamGetFrameDimensions(parsed, &width, &height));
        const size_t pitch = (3 * (size_t)width + 511) / 512 * 512;
        nvjpegImage_t source = {{decoded.hold(pitch * height)}, {pitch}};
        nvjpegImage_t result = {{filtered.hold(pitch * height)}, {pitch}};
        CHECK(nvjpegDecodeJpegHost(library, decoder, decoding, decode_settings, parsed));
        CHECK(nvjpegDecodeJpegTransferToDevice(library, decoder, decoding, parsed, stream));
        CHECK(nvjpegDecodeJpegDevice(library, decoder, decoding, &source, stream));

        const NppiSize area = {(int)width, (int)height};
        CHECK(nppiFilterBorder32f_8u_C3R_Ctx(source.channel[0], (int)pitch, area, {0, 0},
                                             result.channel[0], (int)pitch, area, weights, {3, 3},
                                             {1, 1}, NPP_BORDER_REPLICATE, npp));

        size_t length = 0;
        CHECK(nvjpegEncodeImage(library, encoding, encode_settings, &result, NVJPEG_INPUT_RGBI,
                                area.width, area.height, stream));
        CHECK(nvjpegEncodeRetrieveBitstream(library, encoding, nullptr, &length, stream));
        CHECK(cudaStreamSynchronize(stream));
        CHECK(nvjpegEncodeRetrieveBitstream(library, encoding, file.hold(length), &length, stream));
        CHECK(cudaStreamSynchronize(stream));

        const int output = open(to.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0666);
        require(output >= 0 && write(output, file.bytes, length) == (ssize_t)length, "writing");
        close(output);
    }

  private:
    nvjpegHandle_t library;
    NppStreamContext npp;
    cudaStream_t stream;
    nvjpegJpegDecoder_t decoder;
    nvjpegJpegState_t decoding;
    nvjpegJpegStream_t parsed;
    nvjpegDecodeParams_t decode_settings;
    nvjpegEncoderState_t encoding;
    nvjpegEncoderParams_t encode_settings;
    float *weights;
    Buffer file{true}, decoded{false}, filtered{false};
};

NppStreamContext describe_device()
{
    cudaDeviceProp properties;
    CHECK(cudaGetDeviceProperties(&properties, 0));
    NppStreamContext context = {};
    context.nMultiProcessorCount = properties.multiProcessorCount;
    context.nMaxThreadsPerMultiProcessor = properties.maxThreadsPerMultiProcessor;
    context.nMaxThreadsPerBlock = properties.maxThreadsPerBlock;
    context.nSharedMemPerBlock = properties.sharedMemPerBlock;
    context.nCudaDevAttrComputeCapabilityMajor = properties.major;
    context.nCudaDevAttrComputeCapabilityMinor = properties.minor;
    return context;
}

} // namespace

int main(int argc, char **argv)
{
    require(argc > 4, "reading the arguments");
    const std::string wait = argv[2];
    const fs::path folder = argv[3];
    CHECK(cudaSetDeviceFlags(wait == "spin"    ? cudaDeviceScheduleSpin
                             : wait == "yield" ? cudaDeviceScheduleYield
                                               : cudaDeviceScheduleBlockingSync));
    nvjpegHandle_t library;
    CHECK(nvjpegCreateEx(NVJPEG_BACKEND_GPU_HYBRID, nullptr, nullptr, 0, &library));
    const NppStreamContext device = describe_device();

    std::atomic<int> next{4};
    std::vector<std::thread> threads;
    for (int i = std::atoi(argv[1]); i > 0; i--)
        threads.emplace_back([&] {
            Pipeline pipeline(library, device);
            for (int photo; (photo = next++) < argc;)
                pipeline.convert(argv[photo], folder / fs::path(argv[photo]).filename());
        });
    for (std::thread &thread : threads)
        thread.join();
    /* The system frees everything sooner than the libraries would. */
    std::_Exit(0);
}
