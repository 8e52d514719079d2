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

TEST(Settings, TakeWhatPeopleType) {
  const Settings settings = parseSettings({{"XMP_DEVICES", " CUDA:2, OpenCL:0\r"},
                                           {"XMP_DEVICE_RATIO", "25 %\r\n"},
                                           {"XMP_CPU_WORKERS", "\t3 "},
                                           {"XMP_FALLBACK", "Error"},
                                           {"XMP_STEAL", "HALVES"},
                                           {"XMP_PIN", "Off\r"},
                                           {"XMP_NODE_SIZE1", "4\r"},
                                           {"XMP_REPORT", " My Report.json\r"},
                                           {"XMP_TRACE", "\r"},
                                           {"XMP_REMOTE_DEVICES", "Ash, beech\r"},
                                           {"XMP_REMOTE_TIMEOUT", "off"}});
  EXPECT_EQ(settings.devices.listed, (std::vector<DeviceId>{{DeviceKind::Cuda, 2}, {DeviceKind::OpenCl, 0}}));
  EXPECT_EQ(settings.deviceRatio, 0.25);
  EXPECT_EQ(settings.cpuWorkers, 3);
  EXPECT_TRUE(settings.fallbackIsError);
  EXPECT_EQ(settings.stealing, Stealing::Halves);
  EXPECT_FALSE(settings.pinsThreads);
  EXPECT_EQ(settings.nodeSizes.at(1), 4);
  EXPECT_EQ(settings.reportPath, "My Report.json");
  EXPECT_EQ(settings.tracePath, "");
  EXPECT_EQ(settings.remote.hosts, (std::vector<std::string>{"Ash", "beech"}));
  EXPECT_EQ(settings.remoteTimeout, 0);
  EXPECT_TRUE(parseSettings({{"XMP_DEVICES", "On"}}).devices.automatic);
  EXPECT_FALSE(parseSettings({{"XMP_DEVICES", "OFF"}}).devices.automatic);
  EXPECT_FALSE(parseSettings({{"XMP_REMOTE_DEVICES", "off"}}).remote.isGiven());
}

TEST(Settings, NameLenders) {
  EXPECT_EQ(parseSettings({{"XMP_REMOTE_DEVICES", "gpu-1.lab,10.0.0.2"}}).remote.hosts,
            (std::vector<std::string>{"gpu-1.lab", "10.0.0.2"}));
  EXPECT_TRUE(parseSettings({{"XMP_REMOTE_DEVICES", "ranks"}}).remote.ranks);
  EXPECT_FALSE(parseSettings({{"XMP_REMOTE_DEVICES", "none"}}).remote.isGiven());
  for (const char* bad : {"a:10998", "a,", ",a", "a b", "a/1", "a;b", "-oProxyCommand"})
    EXPECT_THROW(parseSettings({{"XMP_REMOTE_DEVICES", bad}}), BadSetting) << bad;
}

TEST(Settings, BadValuesAreRefused) {
  const std::multimap<std::string, std::string> bad{
      {"XMP_DEVICES", "gpu"},           {"XMP_DEVICES", "cuda:"},    {"XMP_DEVICES", "cuda:0,"},
      {"XMP_DEVICES", "cuda:1,cuda:1"}, {"XMP_CPU_WORKERS", "0"},    {"XMP_CPU_WORKERS", "2x"},
      {"XMP_DEVICE_RATIO", "nan"},      {"XMP_DEVICE_RATIO", "0,5"}, {"XMP_DEVICE_RATIO", "-.1"},
      {"XMP_VERBOSE", "loud"},          {"XMP_TRACE", "1"},          {"XMP_TRACE", "True"},
      {"XMP_REPRODUCIBLE", "2"},        {"XMP_DEVICE_RATIO", "50"},  {"XMP_DEVICE_RATIO", "101%"},
      {"XMP_DEVICE_RATIO", "%"},        {"XMP_DEVICES", "0"},        {"XMP_REMOTE_DEVICES", "on"}};
  for (const auto& setting : bad) EXPECT_THROW(parseSettings({setting}), BadSetting) << setting.second;
}

}  // namespace
}  // namespace xmp
