// The ports of each core, and which of LLVM's resources they are.
#include "tables.h"

#include <algorithm>
#include <sstream>

#define DIVIDERS "Divider=DV FPDivider=FDV "
#define EIGHT_PORTS "Port0=0 Port1=1 Port2=2 Port3=3 Port4=4 Port5=5 Port6=6 Port7=7 "
#define HASWELL DIVIDERS EIGHT_PORTS, "0 1 2 3 4 5 6 7 DV FDV", "DV FDV", "2 3 7", "4"
#define ZEN_ALUS "ALU0=ALU0 ALU1=ALU1 ALU2=ALU2 ALU3=ALU3 AGU0=AGU0 AGU1=AGU1 "
#define ZEN1_UNITS ZEN_ALUS "FPU0=FP0 FPU1=FP1 FPU2=FP2 FPU3=FP3 Divider=DV Multiplier= "
#define ZEN3                                                                                       \
    ZEN_ALUS "AGU2=AGU2 BRU1=BR FP0=FP0 FP1=FP1 FP2=FP2 FP3=FP3 FP45=FP4,FP5 FPSt= LSU= Load= "    \
             "Store=",                                                                             \
        "ALU0 ALU1 ALU2 ALU3 BR AGU0 AGU1 AGU2 FP0 FP1 FP2 FP3 FP4 FP5 LD0 LD1 ST0 ST1 DV FDV",    \
        "LD0 LD1 ST0 ST1 DV FDV", "AGU0 AGU1 AGU2", "FP4 FP5"

const std::vector<CoreSpec> x86_cores = {
    {"sandybridge", "SB", DIVIDERS "Port0=0 Port1=1 Port23=2,3 Port4=4 Port5=5",
     "0 1 2 3 4 5 2D 3D DV FDV", "2D 3D DV FDV", "2 3", "4"},
    {"haswell", "HW", HASWELL},
    {"broadwell", "BW", HASWELL},
    {"skylake", "SKL", HASWELL},
    {"skylake-avx512", "SKX", HASWELL},
    {"icelake-server", "ICX", DIVIDERS EIGHT_PORTS "Port8=8 Port9=9", "0 1 2 3 4 5 6 7 8 9 DV FDV",
     "DV FDV", "2 3 7 8", "4 9"},
    {"sapphirerapids", "SPR",
     "Port00=0 Port01=1 Port02=2 Port03=3 Port04=4 Port05=5 Port06=6 Port07=7 Port08=8 Port09=9 "
     "Port10=11 Port11=10 PortInvalid=", // LLVM and Intel number the last two differently
     "0 1 2 3 4 5 6 7 8 9 10 11 DV FDV", "DV FDV", "2 3 7 8 11", "4 9"},
    {"znver1", "Zn", ZEN1_UNITS, "ALU0 ALU1 ALU2 ALU3 AGU0 AGU1 FP0 FP1 FP2 FP3 ST DV FDV",
     "ST DV FDV", "AGU0 AGU1", ""},
    {"znver2", "Zn2", ZEN1_UNITS "AGU2=AGU2",
     "ALU0 ALU1 ALU2 ALU3 AGU0 AGU1 AGU2 FP0 FP1 FP2 FP3 ST DV FDV", "ST DV FDV", "AGU0 AGU1 AGU2",
     ""},
    {"znver3", "Zn3", ZEN3},
    {"znver4", "Zn4", ZEN3},
};

const std::vector<CoreSpec> a64_cores = {
    {"neoverse-n1", "N1Unit", "B=B S=S0,S1 M=M L=L0,L1 D=D0,D1 V0=V0 V1=V1",
     "B S0 S1 M L0 L1 D0 D1 V0 V1", "", "L0 L1", "D0 D1"},
    {"neoverse-v2", "V2Unit",
     "B=B0,B1 S0=S0 S1=S1 S2=S2 S3=S3 M0=M0 M1=M1 L01=L0,L1 L2=L2 D=D0,D1 V0=V0 V1=V1 V2=V2 V3=V3 "
     "Flg=F0,F1,F2",
     "B0 B1 S0 S1 S2 S3 M0 M1 L0 L1 L2 D0 D1 V0 V1 V2 V3 F0 F1 F2", "F0 F1 F2", "L0 L1 L2",
     "D0 D1"},
    {"thunderx2t99", "THX2T99", "P0=0 P1=1 P2=2 P3=3 P4=4 P5=5", "0 1 2 3 4 5", "", "4 5", "3"},
    {"a64fx", "A64FXIP", "FLA=FLA PR=PR FLB=FLB EXA=EXA EXB=EXB EAGA=EAGA EAGB=EAGB BR=BR",
     "FLA PR FLB EXA EXB EAGA EAGB BR", "", "EAGA EAGB", ""},
    {"cortex-a57", "A57Unit", "B=B I=I0,I1 M=M L=L S=S W=F0 X=F1", "B I0 I1 M L S F0 F1", "", "L S",
     ""},
    {"tsv110", "TSV110Unit", "ALU=ALU AB=AB0,AB1 MDU=MDU FSU1=FSU1 FSU2=FSU2 Ld0St=LS0 Ld1=LS1",
     "ALU AB0 AB1 MDU FSU1 FSU2 LS0 LS1", "", "LS0 LS1", ""},
    {"apple-m1", "V2Unit",
     "B=I0,I1 S0=I0 S1=I1 S2=I2 S3=I3 M0=I4 M1=I5 L01=ST,LS L2=L0,L1 D= V0=V0 V1=V1 V2=V2 V3=V3 "
     "Flg=F0,F1,F2",
     "I0 I1 I2 I3 I4 I5 ST LS L0 L1 V0 V1 V2 V3 F0 F1 F2", "F0 F1 F2", "ST LS L0 L1", ""},
};

std::vector<std::string> split(const std::string &text, char separator)
{
    std::vector<std::string> words;
    std::istringstream stream(text);
    for (std::string word; std::getline(stream, word, separator);)
        if (!word.empty())
            words.push_back(word);
    return words;
}

uint32_t ports_named(const CoreSpec &spec, const std::vector<std::string> &names)
{
    std::vector<std::string> all = split(spec.ports);
    uint32_t ports = 0;
    for (const std::string &name : names) {
        auto found = std::find(all.begin(), all.end(), name);
        if (found == all.end())
            fail(std::string(spec.cpu) + " has no port " + name);
        ports |= 1U << (found - all.begin());
    }
    return ports;
}
