#include "base/settings.h"

#include <gtest/gtest.h>

namespace xmp {
namespace {

TEST(Settings, AreRead) {
  const Settings settings = parseSettings({{"XMP_DEVICES", "cuda:2,opencl:0"},
                                           {"XMP_CPU_WORKERS", "12"},
                                           {"XMP_DEVICE_RATIO", ".25"},
                                           {"XMP_REPORT", "my report.json"},
                                           {"XMP_TYPO", "1"},
                                           {"HOME", "x"}});
  EXPECT_FALSE(settings.devices.automatic);
  EXPECT_EQ(settings.devices.listed, (std::vector<DeviceId>{{DeviceKind::Cuda, 2}, {DeviceKind::OpenCl, 0}}));
  EXPECT_EQ(settings.cpuWorkers, 12);
  EXPECT_EQ(settings.deviceRatio, 0.25);
  EXPECT_EQ(settings.reportPath, "my report.json");
  EXPECT_EQ(settings.unknownNames, std::vector<std::string>{"XMP_TYPO"});
}

TEST(Settings, ASwitchIsNoPath) {
  for (const auto& [word, isOn] : {std::pair("true", true), {"ON", true}, {"off", false}, {"No", false}}) {
    const Settings settings = parseSettings({{"XMP_REPORT", word}, {"XMP_TRACE", isOn ? "0" : word}});
    EXPECT_EQ(settings.reportTable, isOn) << word;
    EXPECT_EQ(settings.reportPath + settings.tracePath, "") << word;
  }
}

TEST(Settings, NameRemoteDevices) {
  EXPECT_EQ(parseSettings({{"XMP_REMOTE_DEVICES", "gpu-1.lab:10998,10.0.0.2:7/3,10.0.0.2:7"}}).remoteDevices,
            (std::vector<RemoteDevice>{{"gpu-1.lab", 10998, 0}, {"10.0.0.2", 7, 3}, {"10.0.0.2", 7, 0}}));
  for (const char* bad :
       {"a", "a:", ":1", "a:0", "a:65535", "a:1/", "a:1/x", "a/1:2", "a:1,", "a:1,a:1/0", "a b:1", "::1:5"})
    EXPECT_THROW(parseSettings({{"XMP_REMOTE_DEVICES", bad}}), BadSetting) << bad;
}

TEST(Settings, BadValuesAreRefused) {
  const std::multimap<std::string, std::string> bad{
      {"XMP_DEVICES", "gpu"},           {"XMP_DEVICES", "cuda:"},    {"XMP_DEVICES", "cuda:0,"},
      {"XMP_DEVICES", "cuda:1,cuda:1"}, {"XMP_CPU_WORKERS", "0"},    {"XMP_CPU_WORKERS", "2x"},
      {"XMP_DEVICE_RATIO", "nan"},      {"XMP_DEVICE_RATIO", "0,5"}, {"XMP_DEVICE_RATIO", "-.1"},
      {"XMP_VERBOSE", "loud"},          {"XMP_TRACE", "1"},          {"XMP_TRACE", "True"},
      {"XMP_REPRODUCIBLE", "2"}};
  for (const auto& setting : bad) EXPECT_THROW(parseSettings({setting}), BadSetting) << setting.second;
}

}  // namespace
}  // namespace xmp
