//! Where the named data sets and traces are published, and their checksums.

/// Files that are published together and kept in one folder of the cache.
#[derive(Debug)]
pub(crate) struct Published {
    /// The name in a scenario, and of the folder in the cache and on a mirror.
    pub name: &'static str,
    /// The address of the publisher's folder.
    pub base_url: &'static str,
    /// Each file's name and SHA-256.
    pub files: &'static [(&'static str, &'static str)],
}

pub(crate) const MNIST: Published = Published {
    name: "mnist",
    base_url: "https://storage.googleapis.com/cvdf-datasets/mnist",
    files: &[
        (
            "train-images-idx3-ubyte.gz",
            "440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609",
        ),
        (
            "train-labels-idx1-ubyte.gz",
            "3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c",
        ),
        (
            "t10k-images-idx3-ubyte.gz",
            "8d422c7b0a1c1c79245a5bcf07fe86e33eeafee792b84584aec276f5a2dbc4e6",
        ),
        (
            "t10k-labels-idx1-ubyte.gz",
            "f7ae60f92e00ec6debd23a6088c31dbd2371eca3ffa0defaefb259924204aec6",
        ),
    ],
};

pub(crate) const FASHION_MNIST: Published = Published {
    name: "fashion-mnist",
    base_url: "https://raw.githubusercontent.com/zalandoresearch/fashion-mnist/master/data/fashion",
    files: &[
        (
            "train-images-idx3-ubyte.gz",
            "3aede38d61863908ad78613f6a32ed271626dd12800ba2636569512369268a84",
        ),
        (
            "train-labels-idx1-ubyte.gz",
            "a04f17134ac03560a47e3764e11b92fc97de4d1bfaf8ba1a3aa29af54cc90845",
        ),
        (
            "t10k-images-idx3-ubyte.gz",
            "346e55b948d973a97e58d2351dde16a484bd415d4595297633bb08f03db6a073",
        ),
        (
            "t10k-labels-idx1-ubyte.gz",
            "67da17c76eaffca5446c3361aaab5c3cd6d1c2608764d35dfb1850b086bf8dd5",
        ),
    ],
};

const TORONTO: &str = "https://www.cs.toronto.edu/~kriz";

pub(crate) const CIFAR_10: Published = Published {
    name: "cifar-10",
    base_url: TORONTO,
    files: &[(
        "cifar-10-binary.tar.gz",
        "c4a38c50a1bc5f3a1c5537f2155ab9d68f9f25eb1ed8d9ddda3db29a59bca1dd",
    )],
};

pub(crate) const CIFAR_100: Published = Published {
    name: "cifar-100",
    base_url: TORONTO,
    files: &[(
        "cifar-100-binary.tar.gz",
        "58a81ae192c23a4be8b1804d68e518ed807d710a4eb253b1f2a199162a40d8ec",
    )],
};

const SOCIOPATTERNS: &str = "https://raw.githubusercontent.com/SocioPatterns/sociopatterns/\
                             c92d75db116825459a0428811422a9ce39acdc1e/assets/data";

pub(crate) const TRACES: [Published; 3] = [
    Published {
        name: "workplace-2013",
        base_url: SOCIOPATTERNS,
        files: &[(
            "workplace_InVS_tij.dat.zip",
            "bf818f7e819864e134c90ed82f2cda6ca9d9548d43fe4d05002ac068c91258c0",
        )],
    },
    Published {
        name: "workplace-2015",
        base_url: SOCIOPATTERNS,
        files: &[(
            "workplace_InVS15_tij.dat.gz",
            "339eb090d506d750f38a2c1ac6aca76c00c55b462f9dea325933d8b7bc260871",
        )],
    },
    Published {
        name: "sfhh",
        base_url: SOCIOPATTERNS,
        files: &[(
            "SFHH_tij.dat.gz",
            "77de2e3d490e0d2426f55c19bbd8d4255f1d3b39a20820474a88dd15d1aa1556",
        )],
    },
];
