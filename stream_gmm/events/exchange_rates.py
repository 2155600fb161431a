"""What is built in about the world's currencies."""

# ruff: noqa: C408, SIM905

# A model of log amounts needs the order of magnitude, so these need not follow the markets.
# fmt: off
UNITS_PER_DOLLAR: dict[str, float] = dict(
    AED=3.7, AFN=70, ALL=90, AMD=390, ANG=1.8, AOA=910, ARS=1200, AUD=1.5, AWG=1.8, AZN=1.7,
    BAM=1.8, BBD=2, BDT=120, BGN=1.8, BHD=0.38, BIF=2900, BMD=1, BND=1.3, BOB=6.9, BRL=5.5,
    BSD=1, BTN=86, BWP=14, BYN=3.2, BZD=2, CAD=1.4, CDF=2800, CHF=0.85, CLP=950, CNY=7.2,
    COP=4100, CRC=510, CUP=24, CVE=100, CZK=22, DJF=180, DKK=6.7, DOP=61, DZD=130, EGP=49,
    ERN=15, ETB=140, EUR=0.9, FJD=2.3, FKP=0.77, GBP=0.77, GEL=2.7, GHS=13, GIP=0.77, GMD=72,
    GNF=8600, GTQ=7.7, GYD=210, HKD=7.8, HNL=26, HRK=6.8, HTG=130, HUF=360, IDR=16000, ILS=3.5,
    INR=86, IQD=1300, IRR=42000, ISK=130, JMD=160, JOD=0.71, JPY=150, KES=130, KGS=87, KHR=4000,
    KMF=440, KRW=1400, KWD=0.31, KYD=0.83, KZT=510, LAK=22000, LBP=90000, LKR=300, LRD=190,
    LSL=18, LYD=5.3, MAD=9.5, MDL=17, MGA=4500, MKD=55, MMK=2100, MNT=3500, MOP=8, MRU=40,
    MUR=46, MVR=15, MWK=1700, MXN=19, MYR=4.3, MZN=64, NAD=18, NGN=1500, NIO=37, NOK=10,
    NPR=140, NZD=1.7, OMR=0.38, PAB=1, PEN=3.6, PGK=4.1, PHP=57, PKR=280, PLN=3.8, PYG=7600,
    QAR=3.6, RON=4.5, RSD=105, RUB=85, RWF=1400, SAR=3.75, SBD=8.3, SCR=14, SDG=600, SEK=10,
    SGD=1.3, SHP=0.77, SLE=23, SOS=570, SRD=37, SSP=4500, STN=22, SZL=18, THB=33, TJS=10,
    TMT=3.5, TND=3, TOP=2.4, TRY=40, TTD=6.8, TWD=31, TZS=2600, UAH=42, UGX=3600, USD=1, UYU=41,
    UZS=13000, VES=130, VND=26000, VUV=120, WST=2.8, XAF=590, XCD=2.7, XCG=1.8, XOF=590,
    XPF=107, YER=240, ZAR=18, ZMW=25, ZWG=27,
    CNH=7.2, CUC=1, KPW=900, RMB=7.2, SLL=23000, SVC=8.75, SYP=13000, VED=130, USDC=1, USDT=1,
)

WITHOUT_RATE = """
    ATS BEF BYR CYP DEM EEK ESP FIM FRF GHC GRD IEP ITL LTL LUF LVL MRO MTL MZM NLG PTE ROL RUR SIT
    SKK STD TMM TRL VEB VEF ZMK ZWD ZWL BOV CHE CHW CLF COU MXV USN UYI UYW XAG XAU XDR XPD XPT
    BCH BNB BTC DOGE ETH LTC TRX XBT XMR XRP
""".split()
"""Real money with no steady rate: withdrawn currencies, units of account, metals and coins."""

MINOR_UNITS: dict[str, int] = dict(
    BIF=1, CLP=1, DJF=1, GNF=1, ISK=1, JPY=1, KMF=1, KRW=1, PYG=1, RWF=1, UGX=1, VND=1, VUV=1,
    XAF=1, XOF=1, XPF=1,
    BHD=1000, IQD=1000, JOD=1000, KWD=1000, LYD=1000, OMR=1000, TND=1000,
)
"""The currencies of ISO 4217 whose unit has other than 100 minor units."""
# fmt: on


def is_real(code: str) -> bool:
    """Whether this is money outside the game. An event that names no currency is taken to be."""
    return not code or code in UNITS_PER_DOLLAR or code in WITHOUT_RATE
